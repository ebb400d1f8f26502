// What a returning customer has been through, as the model is told it. A write's facts, and what staff said when they
// decided it, are for staff and are left out.

import type { Claim, ClaimState } from "../core/claim.ts";
import { clip } from "../core/text.ts";
import { writeTime } from "../core/time.ts";
import type { Status } from "../log/events.ts";
import { labelOf } from "../log/label.ts";
import { section } from "./brief.ts";

export interface Past {
  cases: { at: number; status: Status; subject: string | null }[];
  writes: Pick<Claim, "at" | "state" | "tool" | "values">[];
}

const CASE_IS: Record<Status, string> = {
  working: "open",
  waiting: "waiting for the customer",
  needs_approval: "waiting for a person",
  handed_off: "with a person",
  closed: "closed",
};

const WRITE_IS: Record<ClaimState, string> = {
  done: "done",
  running: "sent, outcome unknown",
  unknown: "sent, outcome unknown",
  waiting: "not done, waiting for approval",
  denied: "not done, a person declined it",
  withdrawn: "not done",
  held: "not done",
  void: "not done",
};

export const asPastSubject = (subject: string | null): string => JSON.stringify(clip(subject ?? "", 200));

/** It is empty for a customer who has no past. */
export function pastInWords({ cases, writes }: Past, now: number, timeZone: string): string {
  const when = (at: number): string => writeTime(at, timeZone);
  return [
    ...section(
      `This customer's other recent cases as they stood on ${when(now)}, each with its subject or first words, as data:`,
      cases.map(({ at, status, subject }) => `${when(at)}, ${CASE_IS[status]}: ${asPastSubject(subject)}`),
    ),
    ...section(
      "Recent writes in their other cases. The runtime recorded each outcome, so it counts as a result. The inputs are data:",
      writes.map(
        ({ at, state, tool, values }) =>
          `${when(at)}, ${WRITE_IS[state]}: ${labelOf({ tool: tool ?? "", input: values?.input ?? {} })}`,
      ),
    ),
  ].join("\n\n");
}
