import { z } from "zod";
import { ToolError } from "../../core/errors.ts";
import { DAY_MS } from "../../core/limits.ts";
import { readTime, writeTime } from "../../core/time.ts";
import type { CaseEvent } from "../../log/events.ts";
import { defineBuiltIn, done } from "./built-in.ts";

export const MAX_FOLLOW_UPS = 5;
/** Each follow-up can set the next, so this is what keeps a case from waking itself for ever. */
export const MAX_UNPROMPTED_FOLLOW_UPS = 20;
const FURTHEST_DAYS = 90;

export const followUpTool = defineBuiltIn({
  name: "follow_up",
  description:
    "Wake yourself later with a note. Call it when you promise to check back. at: an ISO 8601 time, or a duration such as PT2H.",
  input: z.object({
    at: z.string().optional(),
    note: z.string().max(1_000).optional(),
    cancel: z.string().optional().describe("An earlier one's ref. It may come alone"),
  }),
  traits: { runsAlone: true, closesTurn: true },
  async run({ at, note, cancel }, { agent: { timeZone }, state, call, now }) {
    const pending = state.followUps.filter(({ ref }) => ref !== cancel);
    const listed =
      pending.map(({ ref, dueAt }) => `${ref} at ${writeTime(dueAt, timeZone)}`).join(", ") || "none";
    if (cancel && pending.length === state.followUps.length)
      throw new ToolError(`No follow-up has that ref, so nothing was changed. Pending: ${listed}.`);
    const events: CaseEvent[] = cancel ? [{ type: "follow_up.ended", ref: cancel, how: "cancelled" }] : [];
    const cancelled = cancel ? `Cancelled ${cancel}. ` : "";
    if (cancel && !at) return { ...done(cancelled.trim()), events };

    if (!at || !note?.trim()) throw new ToolError("Give both at and note.");
    const dueAt = readTime(at, now, timeZone);
    if (dueAt === undefined || dueAt <= now || dueAt > now + FURTHEST_DAYS * DAY_MS)
      throw new ToolError(
        `at must be an ISO 8601 time or duration within the next ${FURTHEST_DAYS} days. It is now ${writeTime(now, timeZone)}.`,
      );
    if (pending.length >= MAX_FOLLOW_UPS)
      throw new ToolError(
        `A case takes ${MAX_FOLLOW_UPS} follow-ups at once. Cancel one of these: ${listed}.`,
      );
    if (state.unpromptedFollowUps >= MAX_UNPROMPTED_FOLLOW_UPS)
      throw new ToolError(
        `You have set ${MAX_UNPROMPTED_FOLLOW_UPS} follow-ups since a person last wrote, and can set no more. If the matter is still open, a person should take it.`,
      );
    return {
      ...done(`${cancelled}Follow-up ${call.ref} will wake you on ${writeTime(dueAt, timeZone)}.`),
      events: [...events, { type: "follow_up.set", ref: call.ref, dueAt, note: note.toWellFormed() }],
    };
  },
});
