import type { Agent, BuiltInName } from "../../define/agent.ts";
import type { BuiltIn } from "./built-in.ts";
import { checkCodeTool, sendCodeTool } from "./codes.ts";
import { delegateTool } from "./delegate.ts";
import { findToolsTool } from "./find-tools.ts";
import { followUpTool } from "./follow-up.ts";
import { handOffTool } from "./hand-off.ts";
import { noReplyTool } from "./no-reply.ts";
import { readArticlesTool } from "./read-articles.ts";
import { readNotesTool } from "./read-notes.ts";
import { readResultTool } from "./read-result.ts";
import { recallTool } from "./recall.ts";
import { searchArticlesTool } from "./search-articles.ts";
import { withdrawTool } from "./withdraw.ts";
import { writeNoteTool } from "./write-note.ts";

/** In the order in which the model is shown them. */
const BUILT_INS: BuiltIn[] = [
  readResultTool,
  recallTool,
  writeNoteTool,
  readNotesTool,
  searchArticlesTool,
  readArticlesTool,
  findToolsTool,
  delegateTool,
  followUpTool,
  sendCodeTool,
  checkCodeTool,
  handOffTool,
  withdrawTool,
  noReplyTool,
];

/** The built-in tools that an agent has neither switched off nor replaced with a tool of its own. */
export function builtInsOf({ builtIns, tools, knowledge, verify }: Agent): BuiltIn[] {
  const switches: Partial<Record<BuiltInName, boolean>> = {
    ...builtIns,
    ...(!knowledge && { search_articles: false, read_articles: false }),
    ...(!verify && { send_code: false, check_code: false }),
  };
  return BUILT_INS.filter(({ name }) => switches[name] !== false && !tools.some((own) => own.name === name));
}
