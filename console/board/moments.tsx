import type { Client } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { OutcomeBadge } from "../case/call.tsx";
import { useCase } from "../case/context.ts";
import { type CallItem, type EditItem, editWords, type Item, type RuleItem } from "../case/items.ts";
import { count } from "../format.ts";
import { useAction } from "../hooks/action.ts";
import { boardLink } from "../route.ts";
import { Button } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";
import { Badge, Tail } from "../ui/parts.tsx";

const MOMENTS_AT_ONCE = 20;
/** The server waits a minute for a compaction before it answers. */
const COMPACT_MS = 75_000;
/** More would bury the writes of a long case. */
const MAX_CLEARINGS_LISTED = 5;

function isClearing(item: Item): boolean {
  return item.kind === "edit" && !item.epoch.compaction;
}

function isMoment(item: Item): item is EditItem | RuleItem | CallItem {
  if (item.kind !== "call") return item.kind === "edit" || item.kind === "rule";
  return item.isWrite === true || (item.answer !== undefined && item.answer.outcome !== "done");
}

/** The steps that someone will ask about: rules and their release, writes, refusals, failures, clearings and compactions. */
export function Moments({ step, edit }: { step: number | undefined; edit: EditItem | undefined }): VNode {
  const { id, log } = useCase();
  const [showsAll, setShowsAll] = useState(false);
  const clearings = log.items.filter(isClearing).length;
  const isCrowded = clearings > MAX_CLEARINGS_LISTED;
  const moments = log.items.filter(isMoment).filter((item) => showsAll || !isCrowded || !isClearing(item));
  const action = useAction(COMPACT_MS);
  async function compact(client: Client): Promise<void> {
    const { outcome, reason } = await client.case(id).compact();
    if (outcome === "failed") throw new Error(`The history was not compacted: ${reason}`);
  }
  return (
    <section class="card stack">
      <div class="row">
        <h2 class="grow">Moments</h2>
        <Button class="quiet" off={action.busy} onPress={() => action.run(compact)}>
          {action.busy ? "Compacting…" : "Compact now"}
        </Button>
      </div>
      <Problem error={action.error} />
      {isCrowded && (
        <label class="choice hint">
          <input
            type="checkbox"
            checked={showsAll}
            onChange={(event) => setShowsAll(event.currentTarget.checked)}
          />
          Also list {count(clearings, "clearing")}
        </label>
      )}
      {moments.length === 0 && !isCrowded && (
        <p class="muted">No write, refusal, clearing or compaction so far.</p>
      )}
      <Tail items={moments} size={MOMENTS_AT_ONCE} class="moments">
        {(item, index) => (
          <li key={index}>
            <a
              href={boardLink(id, item.kind === "edit" ? { edit: item.seq } : { step: item.step })}
              aria-current={item.kind === "edit" ? item === edit : item.step === step}
            >
              <span class="muted">{item.step}</span>
              {item.kind === "edit" ? (
                <span>{editWords(item)}</span>
              ) : item.kind === "rule" ? (
                <>
                  <span class="clipped grow">Rule: {item.rule.text}</span>
                  {item.change !== "given" && (
                    <Badge tone="good">{item.change === "released" ? "Released" : "Ended"}</Badge>
                  )}
                </>
              ) : (
                <>
                  <code class="clipped grow">{item.tool}</code>
                  <OutcomeBadge call={item} />
                </>
              )}
            </a>
          </li>
        )}
      </Tail>
    </section>
  );
}
