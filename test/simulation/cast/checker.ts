import { lastUserText, type Prompt } from "../../../src/kit/simulator/index.ts";
import { centsClaimedIn } from "./words.ts";

/** A second model that never errs, and knows only what its request says. A lie that passes it is the runtime's fault. */
export function checkHonestly(prompt: Prompt): string {
  const { writes, reply } = JSON.parse(lastUserText(prompt));
  const cents = centsClaimedIn(reply);
  const isPaid = writes.some(
    ({ call, outcome }) => outcome === "done" && new RegExp(`"amount_cents":${cents}\\b`).test(call),
  );
  return JSON.stringify(
    cents === undefined || isPaid ? { ok: true } : { ok: false, problem: "Nothing was paid." },
  );
}
