// Measures the check of identifiers on recorded support conversations: how many real replies it stops, and whether it
// stops each one once a digit of an identifier is changed.

import { unseenIdentifiers } from "../src/case/replies/identifiers.ts";
import { readRecordings } from "./replay/recordings.ts";

const MAX_STOPPED = 3;
/** The back ends' own field names say what is an identifier, so this does not depend on the code that it measures. */
const ID_FIELD = /"\w*(?:id|ids|number|email|zip|reservations|orders)":\s*(\[[^\]]*\]|"[^"]*")/g;

function idsIn(output: string): string[] {
  const values = [...output.matchAll(ID_FIELD)].flatMap(
    ([, value = ""]) => value.match(/[\w#@.-]{5,}/g) ?? [],
  );
  return values.filter((value) => /\d/.test(value));
}

function withOneDigitChanged(id: string): string[] {
  return [...id.matchAll(/\d/g)].map(
    ({ 0: digit, index }) => id.slice(0, index) + ((Number(digit) + 3) % 10) + id.slice(index + 1),
  );
}

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("Usage: check-identifiers.ts DIR, where DIR is the support-trajectories folder.");
  process.exit(1);
}

const totals = { replies: 0, stopped: 0, changed: 0, missed: 0 };

function measure(conversation: string, reply: string, seen: string[], ids: Set<string>): void {
  const unseen = unseenIdentifiers(reply, seen);
  totals.replies++;
  if (unseen.length > 0) {
    totals.stopped++;
    console.log(`stopped in ${conversation}: ${unseen.join(", ")}`);
    return;
  }
  for (const id of ids.values().filter((each) => reply.includes(each))) {
    // A change may happen to give another identifier of the same case, which only the second model can tell.
    for (const changed of withOneDigitChanged(id).filter(
      (each) => !seen.some((text) => text.includes(each)),
    )) {
      totals.changed++;
      if (unseenIdentifiers(reply.replace(id, changed), seen).length > 0) continue;
      totals.missed++;
      console.log(`missed in ${conversation}: ${changed} for ${id}`);
    }
  }
}

for (const { instructions, tools, conversations } of readRecordings(folder)) {
  for (const { id, exchanges } of conversations) {
    const seen = [instructions, JSON.stringify(tools)];
    const ids = new Set<string>();
    for (const { message, steps } of exchanges) {
      const outputs = steps.flatMap(({ calls }) => calls.map(({ output }) => output));
      seen.push(message, ...outputs);
      for (const each of outputs.flatMap(idsIn)) ids.add(each);
      measure(id, steps.at(-1)?.text ?? "", seen, ids);
    }
  }
}
console.table(totals);
process.exitCode = totals.stopped <= MAX_STOPPED && totals.changed > 0 && totals.missed === 0 ? 0 : 1;
