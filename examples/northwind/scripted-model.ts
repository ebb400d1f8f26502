import { byKind } from "caseboard/testing";
import { checkReply } from "./model/check.ts";
import { proposeGuard } from "./model/proposal.ts";
import { investigate } from "./model/subagent.ts";
import { suggestArticle } from "./model/suggestion.ts";
import { summariseConversation, summariseTranscript } from "./model/summary.ts";
import { takeTurn } from "./model/turn.ts";

/**
 * Stands in for Claude when there is no key. Each reply is a pure function of the request: with no counters
 * and no memory, a fact that has left the window is gone until a tool brings it back.
 */
export default byKind({
  turn: takeTurn,
  check: checkReply,
  summary: summariseTranscript,
  compaction: summariseConversation,
  rule: proposeGuard,
  suggestion: suggestArticle,
  subagent: investigate,
});
