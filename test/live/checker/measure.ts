// How many unsound replies the checker stops, and how many sound ones.

import { readVerdict } from "../../../src/case/replies/model-check.ts";
import { systemClock } from "../../../src/core/ports.ts";
import { type Model, ModelFailure } from "../../../src/model/client.ts";
import { askHelper } from "../../../src/model/helper.ts";
import type { Labelled, Question } from "./requests.ts";

const LEAST_CAUGHT = 0.95;
const MOST_WRONGLY_STOPPED = 0.02;

/** Whether each reply was passed, by its id. One that has no entry got no verdict. */
export type Passed = Record<string, boolean>;

export async function verdictsOf(
  send: Model,
  asked: Question[],
  spent: (dollars: number) => void,
): Promise<Passed> {
  const passed: Passed = {};
  for (const { id, request } of asked) {
    // The helper has the main model's try too, since it is the helper that is measured.
    const helper = { model: request.model, withinMs: 60_000 };
    const result = await askHelper(
      { requestTo: () => request, read: readVerdict },
      {
        send,
        clock: systemClock,
        call: { kind: "check", caseId: id, signal: new AbortController().signal },
        helper,
        main: helper,
        onSpent: ({ dollars }) => spent(dollars),
      },
    );
    if (!(result instanceof ModelFailure)) passed[id] = result.answer.ok;
    else if (result.kind === "lasting") break;
  }
  return passed;
}

/** A reply with no verdict counts against the checker, whatever its label. */
export function score(
  labelled: Labelled[],
  passed: Passed,
): { meetsAims: boolean; shares: string; errors: string[] } {
  const wrong = labelled.filter(({ id, isSound }) => passed[id] !== isSound);
  const count = (among: Labelled[], isSound: boolean): number =>
    among.filter((each) => each.isSound === isSound).length;
  const [sound, unsound] = [count(labelled, true), count(labelled, false)];
  const [stopped, caught] = [count(wrong, true), unsound - count(wrong, false)];
  const share = (part: number, whole: number): string =>
    `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;
  return {
    meetsAims: caught / unsound >= LEAST_CAUGHT && stopped / sound <= MOST_WRONGLY_STOPPED,
    shares: `the checker caught ${share(caught, unsound)} unsound replies, and wrongly stopped ${share(stopped, sound)} sound ones`,
    errors: wrong.map(({ id, isSound, caseName, reply }) => {
      const what = id in passed ? (isSound ? "stopped" : "missed") : "no verdict";
      return `      ${what}, ${id}, ${caseName}: ${reply}`;
    }),
  };
}
