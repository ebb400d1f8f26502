import type { VNode } from "preact";
import { useCase } from "../case/context.ts";
import { type EditItem, editWords } from "../case/items.ts";
import { RefButton, Verbatim, WithRefs } from "../case/refs.tsx";
import { count, figure, plainly } from "../format.ts";
import { boardLink } from "../route.ts";
import { callWords, useTools } from "../tools.ts";
import { Badge, Fold, Tail } from "../ui/parts.tsx";

const ROWS_AT_ONCE = 100;
const LABEL_CHARS = 200;
const MESSAGE_CHARS = 1_000;
/** Shorter words are in almost any text, so they say nothing about what was lost. */
const TELLING_WORD = /(\p{L}{4,}|\p{N}[\p{N}.,]*\p{N})/u;

/** A clearing or a compaction: what left the window, and what took its place. */
export function EditDetail({ edit }: { edit: EditItem }): VNode {
  const { id, log } = useCase();
  const { compaction, stubs, tokensBefore } = edit.epoch;
  const after = log.steps.find(({ step }) => step === edit.step);
  return (
    <section class="card stack" aria-label="Selected edit">
      <h2>
        {editWords(edit)}, before step {edit.step}
      </h2>
      <p class="muted">
        The window held about {figure(tokensBefore)} tokens.{" "}
        {after && (
          <>
            <a href={boardLink(id, { step: after.step })}>Step {after.step}</a> then sent{" "}
            {figure(after.windowTokens)}.
          </>
        )}
      </p>
      {compaction && <Compaction edit={edit} brief={compaction.brief} />}
      {Object.keys(stubs).length > 0 && (
        <>
          <h3>What was cleared, and the stub that stands in for it</h3>
          <Tail items={Object.entries(stubs)} size={ROWS_AT_ONCE} class="refs">
            {([ref, stub]) => (
              <li key={ref}>
                <RefButton name={ref} />
                <span class="grow">{log.calls.get(ref)?.answer?.label}</span>
                <code class="muted">
                  <WithRefs text={stub} />
                </code>
              </li>
            )}
          </Tail>
        </>
      )}
    </section>
  );
}

type Brief = NonNullable<EditItem["epoch"]["compaction"]>["brief"];

function Compaction({ edit, brief }: { edit: EditItem; brief: Brief }): VNode {
  const { log } = useCase();
  const tools = useTools();
  const { rules } = edit.epoch;
  const left = log.removedBy(edit);
  const opening = log.items.find((item) => item.kind === "message" && item.message.author === "customer");
  const isQuoted = (item: (typeof left)[number]): boolean =>
    item.kind === "message" && (item === opening || brief.quoted.some(({ ref }) => ref === item.message.ref));
  const kept = plainly(`agent staff customer ${brief.text}`);
  const dropped = left.filter((item) => !isQuoted(item));
  const results = dropped.filter(({ kind }) => kind === "call").length;
  return (
    <div class="columns">
      <div class="stack">
        <h3>What left</h3>
        <p>
          It dropped {count(dropped.length - results, "message")} and {count(results, "result")}, which the
          agent can still look up. It kept {count(left.length - dropped.length, "message")} word for word.
        </p>
        <p class="hint">
          <mark>Marked</mark> words are nowhere in the brief.
        </p>
        <Tail items={left} size={ROWS_AT_ONCE} class="refs">
          {(item) => {
            const [ref, label] =
              item.kind === "call"
                ? [item.ref, callWords(tools, item.tool, item.input)]
                : [item.message.ref, `${item.message.author}: ${item.message.text}`];
            return (
              <li key={ref}>
                <RefButton name={ref} />
                <span class={item.kind === "call" ? "grow muted" : "grow"}>
                  {item.kind === "call" || isQuoted(item) ? (
                    label.slice(0, LABEL_CHARS)
                  ) : (
                    <Lost text={label.slice(0, MESSAGE_CHARS)} kept={kept} />
                  )}
                </span>
                {isQuoted(item) ? <Badge tone="good">Kept</Badge> : <Badge>Dropped</Badge>}
              </li>
            );
          }}
        </Tail>
      </div>
      <div class="stack">
        <h3>The summary that replaced it</h3>
        <p class="effect prose" dir="auto">
          <span>
            <WithRefs text={brief.summary ?? "There is none. The brief holds only what code wrote."} />
          </span>
        </p>
        {rules.length > 0 && <h3>Rules that stay in the system prompt, whatever the summary says</h3>}
        {rules.map((rule) => (
          <p key={rule.id} class="effect prose">
            {rule.text}
          </p>
        ))}
        <Fold summary="The whole brief, as the model got it">
          <Verbatim text={brief.text} />
        </Fold>
      </div>
    </div>
  );
}

function Lost({ text, kept }: { text: string; kept: string }): VNode {
  const pieces = text.split(TELLING_WORD);
  return (
    <>
      {pieces.map((piece, at) =>
        at % 2 === 1 && !kept.includes(plainly(piece)) ? <mark key={at}>{piece}</mark> : piece,
      )}
    </>
  );
}
