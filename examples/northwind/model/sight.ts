import { type Message, type Prompt, type ToolExchange, textOf, toolExchanges } from "caseboard/testing";

/** All that the model knows at one step. It is read from the request and from nothing else. */
export interface Sight {
  messages: Message[];
  system: string;
  toolNames: string[];
  /** What the customer has written since the agent last replied. */
  asked: string;
  hasAttachment: boolean;
  isAnonymous: boolean;
  /** A check has stopped a reply in this turn. */
  wasStopped: boolean;
  /** The runtime's notices, the answered calls and the server's tool searches, over the same stretch. */
  notices: string;
  results: ToolExchange[];
  searches: string[];
  /** The customer's earlier messages, oldest first, with those that the brief quotes. */
  earlier: string[];
  lastReply: string;
  /** The brief and the summary in it. Empty until history has been cut. */
  summary: string;
  /** Where the agent's own notes can show. The customer's words are left out, so they cannot forge one. */
  ownKnowledge: string;
}

const isFromRuntime = (text: string): boolean => text.startsWith("<caseboard");
const isBrief = (text: string): boolean => isFromRuntime(text) && text.includes("has left the conversation");

export function isReply({ role, content }: Message): boolean {
  const types = content.map(({ type }) => type);
  return role === "assistant" && types.at(-1) === "text" && !types.includes("tool_use");
}

const WAS_STOPPED = "Your last reply was not sent";
const ENDS_A_TURN = ["hand_off", "no_reply"];

/** A turn ends with a reply that was sent, a handoff or a choice of silence. */
function endsTurn(message: Message, at: number, messages: Message[]): boolean {
  if (message.content.some((block) => block.type === "tool_use" && ENDS_A_TURN.includes(block.name)))
    return true;
  const notices = userTexts(messages.slice(at + 1, at + 2)).filter(isFromRuntime);
  return isReply(message) && !notices.some((text) => text.includes(WAS_STOPPED));
}

function userTexts(messages: Message[]): string[] {
  const blocks = messages.flatMap(({ role, content }) => (role === "user" ? content : []));
  return blocks.flatMap((block) => (block.type === "text" ? block.text : []));
}

export function sightOf({ messages, system, tools }: Pick<Prompt, "messages" | "system" | "tools">): Sight {
  const replyAt = messages.findLastIndex(endsTurn);
  const turn = messages.slice(replyAt + 1);
  const blocks = turn.flatMap(({ content }) => content);
  const brief = userTexts(messages).find(isBrief) ?? "";
  const quoted = [...brief.matchAll(/^m\d+ customer: (".*")$/gm)].map(([, text = ""]): string =>
    JSON.parse(text),
  );
  const exchanges = toolExchanges({ messages });
  // A code looks like the number of an order.
  const codes = exchanges.flatMap(({ name, input }) => (name === "check_code" ? String(input.code) : []));
  const earlier = [
    ...quoted,
    ...userTexts(messages.slice(0, replyAt + 1)).filter((text) => !isFromRuntime(text)),
  ].map((text) => codes.reduce((rest, code) => rest.replace(code, ""), text));
  const written = userTexts(turn).filter((text) => !isFromRuntime(text));
  const notices = userTexts(turn).filter((text) => isFromRuntime(text) && !isBrief(text));
  const hasAttachment = blocks.some(({ type }) => type === "image" || type === "document");
  // A cut in the middle of a turn takes the question with it, and the brief quotes it.
  const hasNews = notices.some((text) => text.includes("issue_refund") || text.includes("given it back"));
  const isCutMidTurn = replyAt < 0 && written.length === 0 && !hasNews && !hasAttachment;
  const notes = exchanges.flatMap(({ name, input, output }) =>
    name === "write_note" ? String(input.text) : name === "read_notes" ? output : [],
  );
  return {
    messages,
    system,
    wasStopped: notices.some((text) => text.includes(WAS_STOPPED)),
    toolNames: tools.map(({ name }) => name),
    asked: isCutMidTurn ? (earlier.pop() ?? "") : written.join("\n"),
    hasAttachment,
    isAnonymous: /is not signed in(?!.*is signed in)/s.test(userTexts(messages).filter(isFromRuntime).join()),
    notices: notices.join("\n"),
    results: toolExchanges({ messages: turn }),
    searches: blocks.flatMap((block) =>
      block.type === "server_tool_use" ? Object.values(block.input).map(String) : [],
    ),
    earlier,
    lastReply: textOf(messages[replyAt]),
    summary: brief && textOf(messages.slice(0, 2)),
    ownKnowledge: [/\nNotes:\n.*/s.exec(brief)?.[0], ...notes].join("\n"),
  };
}
