import { z } from "zod";
import { sureDatabase } from "../../store/database.ts";
import { notesOf } from "../../store/notes.ts";
import { defineBuiltIn } from "./built-in.ts";

export const readNotesTool = defineBuiltIn({
  name: "read_notes",
  description: "Read the notes on this case and customer.",
  input: z.object({}),
  traits: { result: { isCopy: true } },
  async run(_, { env, state, present }) {
    const notes = await notesOf(sureDatabase(env), state);
    return present({ notes: notes.map(({ key, text, scope }) => ({ key, text, scope })) });
  },
});
