import { Binding } from "./binding.ts";
import type { Entry } from "./blocks.ts";
import { checkBreakpoints } from "./breakpoints.ts";
import { checkCitations } from "./citations.ts";
import { checkGrammar } from "./grammar.ts";
import { readHistory } from "./history.ts";
import { checkMedia } from "./media.ts";
import type { Block } from "./schema.ts";
import { checkSettings, type Submission } from "./settings.ts";
import { type Catalogue, checkTools } from "./tools.ts";

/** A request that passed every check but its size, which depends on what the server clears. */
export interface Accepted extends Submission {
  /** The conversation from the last summary on, without the thinking blocks that the API drops. */
  entries: Entry[];
  catalogue: Catalogue;
  binding: Binding;
}

export function accept(submission: Submission, wasPaused: (last: Block) => boolean): Accepted {
  checkSettings(submission);
  const sent = readHistory(submission, wasPaused);
  const catalogue = checkTools(submission, sent);
  checkGrammar(submission.body);
  checkCitations(submission.body, sent);
  checkMedia(sent, submission.spec);
  checkBreakpoints(submission.body, sent);
  const binding = new Binding(submission, catalogue);
  return { ...submission, entries: binding.verify(sent), catalogue, binding };
}
