import { MAX_NOTES } from "../../core/limits.ts";
import { clip } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import { type BuiltInName, type Tool, ToolError } from "../../define/tool.ts";
import type { Part } from "../../log/content.ts";
import type { Call } from "../../log/state.ts";
import { readResult } from "../../results/read.ts";
import { recall } from "../../results/recall.ts";
import { deleteNote, notesOf, saveNote } from "../../store/notes.ts";
import type { BuiltInInput } from "../../tools/builtins.ts";
import { findTools } from "../../tools/search.ts";
import { attachmentFor } from "../conversation/attachments.ts";
import type { Desk } from "../journal.ts";
import { toolboxOf } from "../turn/setup.ts";
import { type Ending, saying } from "./answers.ts";
import { failure } from "./invoke.ts";
import { archiveOf, attachmentOf, pageTokens, present, sourceOf } from "./results.ts";

/** A model that keeps reading what clearing keeps taking away would otherwise spend its whole turn on it. */
const MAX_SAME_READS = 3;

type Simple = Exclude<BuiltInName, "delegate" | "hand_off">;
type Runner<Name extends Simple> = (
  desk: Desk,
  input: BuiltInInput<Name>,
  call: Call,
  tool: Tool,
) => Promise<Ending>;

function done(content: Part[] | string): Ending {
  return {
    outcome: "done",
    content: typeof content === "string" ? [{ type: "text", text: content }] : content,
  };
}

const RUNNERS: { [Name in Simple]: Runner<Name> } = {
  async read_result(desk, { ref, ...request }, { nth = 1 }) {
    if (nth > MAX_SAME_READS)
      throw new ToolError(
        "You have read this several times in this turn. Keep what you need with write_note, and go on.",
      );
    const named = attachmentOf(desk, ref);
    const attachment = named && attachmentFor(desk, named.ref, "customer");
    if (attachment) return done([{ type: "attachment", attachment }]);
    const source = sourceOf(desk, ref);
    if (!source)
      throw new ToolError(
        `This case has no ref ${JSON.stringify(clip(ref, 50))}. recall finds refs by their content.`,
      );
    return done(await readResult(source, request, pageTokens(desk)));
  },

  async recall(desk, { search }) {
    // Indexing awaits R2 between writes, and must not bring its tables back after an erasure.
    const { sql } = desk.world;
    const whileKept: typeof sql = {
      transaction: (work) => sql.transaction(work),
      all(query, ...values) {
        desk.erasureSignal.throwIfAborted();
        return sql.all(query, ...values);
      },
    };
    return done(await recall(whileKept, archiveOf(desk), search));
  },

  async write_note(desk, { key, text, scope = "case" }) {
    const { db } = desk.world;
    const note = { key: key.toWellFormed(), text: text.toWellFormed(), scope, updatedAt: desk.now };
    if (!/\S/.test(text)) {
      await deleteNote(db, desk.state, note);
      return saying("done", "Deleted.");
    }
    const others = (await notesOf(db, desk.state)).filter(
      (other) => other.key !== note.key || other.scope !== scope,
    );
    if (others.length >= MAX_NOTES)
      throw new ToolError(
        `There are ${MAX_NOTES} notes already. Replace one by its key, or delete one with empty text.`,
      );
    desk.erasureSignal.throwIfAborted();
    await saveNote(db, desk.state, note);
    return saying("done", "Noted.");
  },

  async read_notes(desk, _, call, tool) {
    const notes = await notesOf(desk.world.db, desk.state);
    return present(desk, call.ref, tool, {
      notes: notes.map(({ key, text, scope }) => ({ key, text, scope })),
    });
  },

  async find_tools(desk, { search }) {
    const names = findTools(await toolboxOf(desk), search).map(({ name }) => name);
    if (names.length === 0) return done("No tool matches. Try other words.");
    // The API takes references only when they are alone in a result.
    if (desk.state.setup?.toolReferences)
      return done(names.map((name) => ({ type: "tool_reference", tool_name: name })));
    return { ...done(`Now loaded: ${names.join(", ")}.`), found: names };
  },
};

export async function runBuiltIn(desk: Desk, call: Call, tool: Tool, signal: AbortSignal): Promise<Ending> {
  const run = RUNNERS[tool.name as Simple] as Runner<Simple>;
  try {
    const input = (await tool.parse(call.input)) as never;
    // An erasure waits for this job, so a note that is on its way to D1 is seen through.
    if (tool.name === "write_note") return await run(desk, input, call, tool);
    return await within(desk.world.clock, tool.timeoutMs, signal, () => run(desk, input, call, tool));
  } catch (error) {
    return failure(desk, call, error);
  }
}
