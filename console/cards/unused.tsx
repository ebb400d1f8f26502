import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useCase } from "../case/context.ts";
import type { CardState } from "../case/items.ts";
import { useDraft } from "../hooks/draft.ts";
import { caseLink } from "../route.ts";
import { useDesk } from "../session.ts";
import { toolWords } from "../tools.ts";

/** What the reader typed on cards that were settled without it. It stays with the case until they use or discard it. */
export function UnusedWords(): VNode {
  const { log } = useCase();
  const settled = [...log.cards.values()].filter(({ decided }) => decided);
  return (
    <>
      {settled.flatMap((card) =>
        (["draft", "reason"] as const).map((box) => (
          <Unused key={box + card.approval.id} card={card} box={box} />
        )),
      )}
    </>
  );
}

function Unused({
  card: { approval, decided },
  box,
}: {
  card: CardState;
  box: "draft" | "reason";
}): VNode | null {
  const { id, log } = useCase();
  const { name } = useDesk();
  const typed = useDraft(`${box} ${approval.id}`);
  const reply = useDraft(`reply ${id}`);
  const words = typed.value?.trim();
  // The answer to a decision can be lost, so it is the log that says whether the words arrived.
  const isSpent =
    !words ||
    words === approval.text?.trim() ||
    (box === "reason" && decided?.by === name && decided.reason !== undefined) ||
    log.items.some(
      (item) =>
        item.kind === "message" && item.seq > (decided?.seq ?? 0) && item.message.text.trim() === words,
    );
  useLayoutEffect(() => void (isSpent && typed.value !== undefined && typed.set(undefined)), [isSpent]);
  if (isSpent) return null;

  function moveToReply(): void {
    reply.set([reply.value, words].filter(Boolean).join("\n\n"));
    typed.set(undefined);
    location.assign(caseLink(id));
  }
  return (
    <section class="card stack">
      <h2>
        {box === "draft"
          ? "Your edit, which was not sent"
          : `Your reason, which was not used (${approval.kind === "reply" ? "Draft reply" : toolWords(approval.tool)})`}
      </h2>
      <p class="effect prose" dir="auto">
        {words}
      </p>
      <div class="row">
        {box === "draft" && (
          <button type="button" onClick={moveToReply}>
            Put it in my reply
          </button>
        )}
        <button type="button" onClick={() => typed.set(undefined)}>
          Forget it
        </button>
      </div>
    </section>
  );
}
