import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../hooks/action.ts";
import { useDraft } from "../hooks/draft.ts";
import { useDesk } from "../session.ts";
import { Form } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";
import { useCase } from "./context.ts";
import { type CaseWork, cardsLostBy, Warning } from "./warnings.tsx";

export function Reply(): VNode {
  const { id, log, seen } = useCase();
  const { name } = useDesk();
  const draft = useDraft(`reply ${id}`);
  const text = draft.value ?? "";
  const action = useAction();
  const [isAsking, setAsking] = useState(false);
  const send: CaseWork = (supportCase, lastRead) =>
    draft.submit((idempotencyKey) => supportCase.send(text, { idempotencyKey, seen: lastRead }));
  const isDrafting = log.case.mode === "draft";
  function submit(): void {
    if (!text.trim() || draft.isSending) return;
    if (!isDrafting && cardsLostBy(log, "takeover").length > 0) setAsking(true);
    else action.run((client) => send(client.case(id), seen), "Your reply");
  }
  const { assignee } = log.case;
  const isColleagues = assignee !== null && assignee !== name;
  return (
    <>
      <Form class="stack reply" onSubmit={submit}>
        <Problem error={action.error} />
        <textarea
          required
          rows={2}
          dir="auto"
          aria-label="Reply to the customer"
          placeholder="Reply to the customer"
          value={text}
          onInput={(event) => draft.set(event.currentTarget.value || undefined)}
        />
        <div class="row unwrapped">
          <p class="hint grow">
            {isColleagues && <strong>{assignee} has this case. </strong>}
            {log.status === "handed_off"
              ? "The agent is silent until you resume it."
              : isDrafting
                ? "The agent goes on drafting after you reply."
                : "Replying takes the case over."}
          </p>
          <button type="submit" class="primary" aria-disabled={draft.isSending} title="Ctrl+Enter">
            {draft.isSending ? "Sending…" : "Send"}
          </button>
        </div>
      </Form>
      {isAsking && (
        <Warning
          of="takeover"
          title="Reply, and take this case over?"
          label="Send anyway"
          work={send}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
