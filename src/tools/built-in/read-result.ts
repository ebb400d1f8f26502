import { z } from "zod";
import { ToolError } from "../../core/errors.ts";
import { clip } from "../../core/text.ts";
import { readPage, readWhole } from "../../results/read/read.ts";
import { defineBuiltIn, done } from "./built-in.ts";

/** A model that keeps reading what clearing keeps taking away would otherwise spend its whole turn on it. */
const MAX_SAME_READS = 3;

export const readResultTool = defineBuiltIn({
  name: "read_result",
  description:
    "Read what a ref holds: the lines or rows that match a search, a cursor's page, the whole, or a JMESPath query, which can count, group_by and add amounts in any spelling: sum([?day >= '2026-05-01'].\"Net Amount\")",
  input: z.object({
    ref: z.string(),
    cursor: z.string().optional(),
    search: z.string().optional(),
    query: z.string().optional(),
    whole: z.boolean().optional(),
  }),
  traits: { forSubagents: true, result: { isCopy: true } },
  async run({ ref, whole, ...request }, { call, attachmentOf, sourceOf, pageTokens, roomTokens }) {
    if ((call.timesAsked?.input ?? 1) > MAX_SAME_READS)
      throw new ToolError(
        "You have read this several times in this turn. Keep what you need with write_note, and go on.",
      );
    const attachment = attachmentOf(ref);
    if (attachment && !("pointer" in attachment)) return done([{ type: "attachment", attachment }]);
    const source = sourceOf(ref);
    if (!source)
      throw new ToolError(
        `This case has no ref ${JSON.stringify(clip(ref, 50))}. recall finds refs by their content.`,
      );
    const { text, range } = await (whole
      ? readWhole(source, request, Math.max(pageTokens, roomTokens))
      : readPage(source, request, pageTokens));
    return { ...done(text), shows: range && { ref, ...range } };
  },
});
