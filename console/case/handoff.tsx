import type { VNode } from "preact";
import { callWords, useTools } from "../tools.ts";
import { Badge, Fold } from "../ui/parts.tsx";
import { OutcomeBadge } from "./call.tsx";
import { useCase } from "./context.ts";
import { Owed } from "./owed.tsx";
import { WithRefs } from "./refs.tsx";
import { DECISIONS, handoffDetail, handoffWords } from "./words.ts";

const WRITES_LISTED = 20;

/** What a person needs in order to carry on from the agent. It is drawn from the log, and so stays up to date. */
export function Handoff(): VNode | null {
  const { log } = useCase();
  const tools = useTools();
  const { handoff, outage, owed } = log.case;
  if (!handoff || log.status !== "handed_off") return null;
  const cards = new Map([...log.cards.values()].map((card) => [card.approval.ref, card]));
  // A call that was approved runs under a new ref, and is listed under that one.
  const writes = [...log.calls.values()].filter(({ ref, tool, isWrite, answer }) =>
    answer?.outcome === "awaiting_approval"
      ? !cards.get(ref)?.call
      : isWrite ||
        answer?.outcome === "refused" ||
        tools.some(({ name, effect }) => name === tool && effect === "write"),
  );
  const summary = log.edits.findLast(({ epoch }) => epoch.compaction)?.epoch.compaction?.brief.summary;
  return (
    <section class="card stack" aria-label="Handoff">
      <h2>{handoffWords(handoff.kind ?? handoff.reason)}</h2>
      <p class="prose" dir="auto">
        <WithRefs text={handoffDetail(handoff)} />
      </p>
      <Owed debts={owed} />
      {outage && (
        <p class="notice warn">
          The agent takes this case back when the model returns, unless someone takes it over or replies.
        </p>
      )}
      <h3>What the agent has changed, or tried to</h3>
      <ul class="stack">
        {writes.slice(-WRITES_LISTED).map((call) => {
          const card = cards.get(call.ref);
          return (
            <li key={call.ref} class="row unwrapped">
              <span class="grow">
                {callWords(tools, call.tool, call.input, card?.approval.facts.currency)}
              </span>
              {card?.decided ? (
                <Badge>{DECISIONS[card.decided.decision]}</Badge>
              ) : (
                <OutcomeBadge call={call} />
              )}
            </li>
          );
        })}
        {writes.length === 0 && <li class="muted">Nothing.</li>}
      </ul>
      {summary && (
        <Fold summary="The agent's summary of the earlier part">
          <p class="prose" dir="auto">
            <WithRefs text={summary} />
          </p>
        </Fold>
      )}
    </section>
  );
}
