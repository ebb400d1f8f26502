// What becomes of a private note that staff write in the helpdesk.

import { MAX_RULE_CHARS } from "../core/limits.ts";
import { clip, pieces } from "../core/text.ts";
import type { IncomingMessage } from "../define/channel.ts";
import { redact } from "../define/redact.ts";
import { rulebook } from "../services/rulebook.ts";
import { derivedId, type Intake } from "./context.ts";
import { withFileNames } from "./files.ts";

const MAX_RULES_PER_NOTE = 5;
/** Room in a rule for saying which part of a note it is. */
const LABEL_CHARS = 100;

const ruleIdOf = (caseId: string, noteId: string, part: number): Promise<string> =>
  derivedId("rule", caseId, noteId, String(part));

export async function placeRules(
  { runtime, env, channel, waitUntil }: Intake,
  caseId: string,
  note: IncomingMessage & { text: string },
  otherCustomerId?: string,
): Promise<void> {
  const book = rulebook(runtime, env);
  // It is redacted before it is split, or a card number could be cut in two and pass unseen.
  const whole = await redact(
    runtime.agent(),
    withFileNames(note.text, note.files?.map(({ name }) => name) ?? []),
  );
  const parts = whole.length <= MAX_RULE_CHARS ? [whole] : pieces(whole, MAX_RULE_CHARS - LABEL_CHARS);
  for (const [index, part] of parts.slice(0, MAX_RULES_PER_NOTE).entries()) {
    const label = `(Part ${index + 1} of ${parts.length} of a note. The whole of it is in the helpdesk.) `;
    const rule = await book.place({
      id: await ruleIdOf(caseId, note.id, index),
      text: parts.length > 1 ? label + part : part,
      author: clip(note.name?.trim() || "Staff", 100),
      isNote: true,
      // Once the conversation has become another customer's, a note in it is about them.
      ...(otherCustomerId ? { customerId: otherCustomerId } : { caseId }),
    });
    waitUntil(book.propose(rule.id));
  }
  if (channel.onRule) waitUntil(channel.onRule(note).catch(() => {}));
}

/** Deleting a note says that it was no instruction. One that seems to restrict something stays, for a supervisor to lift. */
export async function dismissNote(
  { runtime, env, channel }: Intake,
  caseId: string,
  noteId: string,
): Promise<void> {
  const ids = Array.from({ length: MAX_RULES_PER_NOTE }, (_, part) => ruleIdOf(caseId, noteId, part));
  await rulebook(runtime, env).dismiss(await Promise.all(ids), channel.name);
}
