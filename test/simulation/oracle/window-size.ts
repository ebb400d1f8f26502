import { countTokens } from "../../../src/kit/simulator/index.ts";
import type { Logged } from "../../../src/log/events.ts";

/** The engine estimates the text that the API has not counted yet, and may come out this far above the simulator. */
const ESTIMATE_MARGIN = 1.5;
const ADDING = ["inbox.read", "tool.answered", "epoch.started"];

/** An upper bound on the window: what the API counted at the last reply, and all that has entered since. */
export function mostTokensIn(events: readonly Logged[]): number {
  const last = events.findLast((event) => event.type === "model.replied");
  const added = JSON.stringify(events.slice(last?.seq ?? 0).filter(({ type }) => ADDING.includes(type)));
  // An attachment is logged as a reference, beside the tokens that it takes up.
  const attached = [...added.matchAll(/"tokens":(\d+)/g)].reduce(
    (sum, [, tokens]) => sum + Number(tokens),
    0,
  );
  const counted = last ? last.windowTokens + last.replyTokens : 0;
  return counted + attached + Math.ceil(countTokens(added) * ESTIMATE_MARGIN);
}
