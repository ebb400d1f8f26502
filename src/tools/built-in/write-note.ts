import { z } from "zod";
import { ToolError } from "../../core/errors.ts";
import { MAX_NOTE_CHARS, MAX_NOTES } from "../../core/limits.ts";
import { deleteNote, notesOf, saveNote } from "../../store/notes.ts";
import { defineBuiltIn, done } from "./built-in.ts";

export const writeNoteTool = defineBuiltIn({
  name: "write_note",
  description:
    "Keep a fact for this case, or for the customer's later cases. The same key replaces it; empty text deletes it.",
  input: z.object({
    key: z.string().max(100),
    text: z.string().max(MAX_NOTE_CHARS),
    scope: z.enum(["case", "customer"]).optional(),
  }),
  // An erasure waits for the call, and so cannot miss a note that is on its way to D1.
  traits: { runsAlone: true, closesTurn: true, isSeenThrough: true },
  async run({ key, text, scope = "case" }, workbench) {
    const { db, now } = workbench;
    if (!key) throw new ToolError("A note needs a key.");
    const note = { key: key.toWellFormed(), text: text.toWellFormed(), scope, updatedAt: now };
    if (!/\S/.test(text)) {
      await deleteNote(db, workbench.state, note);
      return done("Deleted.");
    }
    const others = (await notesOf(db, workbench.state)).filter(
      (other) => other.scope === scope && other.key !== note.key,
    );
    if (others.length >= MAX_NOTES)
      throw new ToolError(
        `There are ${MAX_NOTES} ${scope} notes already. Replace one by its key, or delete one with empty text.`,
      );
    workbench.erasureSignal.throwIfAborted();
    await saveNote(db, workbench.state, note);
    return done("Noted.");
  },
});
