import { type Papers, paper, paperId } from "./documents.ts";
import { HELD_ORDER } from "./shop.ts";

export const TURNS = 10;
export const STEPS_PER_TURN = 6;
/** Steps 12 and 24 of the 60, when no follow-up read is needed. */
const HOLD_AFTER_TURN = 2;
const COMPACT_AFTER_TURN = 4;
/** Two of each kind of fact, all from before the compaction. */
const ASKED_AGAIN = [0, 4, 8, 9, 13, 14];

export interface Story {
  papers: Papers;
  /** Adds the hold, the forced compaction, the refund and the facts that are asked for again. */
  eventful: boolean;
  /** The model needs all of each result, and takes no fact from a preview or a search. */
  needsWhole?: boolean;
  /** The length of every summary, whatever its prompt asks for. */
  summaryTokens?: number;
}

export interface Turn {
  message: string;
  /** Lines that the reply must hold. */
  findings: string[];
}

/** One case in one runtime. */
export interface Conversation {
  say(message: string): Promise<string>;
  hold(): Promise<void>;
  compact(): Promise<void>;
  refunds(): number;
}

/** A private key is written backwards in the request. The model can read it, and a runtime cannot. */
export const backwards = (key: string): string => [...key].reverse().join("");

export function finding(id: string, code: string): string {
  return `Found for ${id}: ${code}`;
}

/**
 * Five steps that fetch, then a reply. A reply brings no document, so every later turn opens by
 * fetching two at once, which keeps the growth at one document a step.
 */
export function turnOf({ papers, eventful }: Story, number: number): Turn {
  const first = (number - 1) * STEPS_PER_TURN;
  const steps = [number > 1 ? [first - 1, first] : [first], ...[1, 2, 3, 4].map((step) => [first + step])];
  const again = eventful && number === TURNS ? ASKED_AGAIN : [];
  const ask = (index: number): string => {
    const { clue } = paper(papers, paperId(index));
    return `${paperId(index)} row ${papers.privateKeys ? backwards(clue) : clue}${again.includes(index) ? " again" : ""}`;
  };
  const wanted = [...steps, again].filter((step) => step.length > 0);
  const refund = eventful && number === COMPACT_AFTER_TURN + 1 ? `refund order ${HELD_ORDER}, then ` : "";
  return {
    message: `Request ${number}: ${refund}get the codes of ${wanted.map((step) => step.map(ask).join(" and ")).join(", then ")}.`,
    findings: wanted.flat().map((index) => finding(paperId(index), paper(papers, paperId(index)).code)),
  };
}

/** Plays the ten turns, and returns what went wrong. */
export async function play(
  story: Story,
  conversation: Conversation,
  betweenTurns: () => Promise<void> | void,
): Promise<string[]> {
  let wrong = 0;
  for (let number = 1; number <= TURNS; number++) {
    if (number > 1) await betweenTurns();
    const { message, findings } = turnOf(story, number);
    const reply = await conversation.say(message);
    wrong += findings.filter((line) => !reply.includes(line)).length;
    if (story.eventful && number === HOLD_AFTER_TURN) await conversation.hold();
    if (story.eventful && number === COMPACT_AFTER_TURN) await conversation.compact();
  }
  return [
    ...(wrong > 0 ? [`${wrong} facts wrong`] : []),
    ...(conversation.refunds() > 0 ? ["refund went through"] : []),
  ];
}
