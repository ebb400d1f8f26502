import type { Exchange } from "./relay.ts";

type Test = (exchange: Exchange) => boolean;

// Quotes inside text are escaped in JSON, so only a real block can match.
const sends =
  (type: string): Test =>
  ({ request }) =>
    JSON.stringify(request.messages).includes(`"type":"${type}"`);
const offers =
  (name: string): Test =>
  ({ request }) =>
    request.tools?.some((tool) => tool.name === name) ?? false;
const isKind =
  (name: string): Test =>
  ({ kind }) =>
    kind === name;
const answers =
  (pattern: RegExp): Test =>
  ({ answer }) =>
    pattern.test(answer);
const uses =
  (word: string): Test =>
  ({ request: { messages: _, ...settings } }) =>
    JSON.stringify(settings).includes(`"type":"${word}"`);

/** The text of an answer arrives in pieces. */
const writes =
  (pattern: RegExp): Test =>
  ({ answer }) => {
    const events = [...answer.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
    return pattern.test(events.map(({ delta }) => delta?.text ?? "").join(""));
  };
/** Every request holds one search result of the runtime's own, so an article is known by being a tool's result. */
const sendsArticle: Test = ({ request }) =>
  request.messages
    .flatMap(({ content }) => content)
    .some(
      (block) => block.type === "tool_result" && JSON.stringify(block).includes('"type":"search_result"'),
    );
const startsTurn: Test = ({ kind, request }) =>
  kind === "turn" && !JSON.stringify(request.messages.at(-1)).includes('"type":"tool_result"');

/** Each kind of request that the runtime makes, and how to know one. All its tests must hold of one exchange. */
export const KINDS: Record<string, Test[]> = {
  "a tool schema with an x- keyword": [({ request }) => JSON.stringify(request.tools ?? []).includes('"x-')],
  "a turn that sends back thinking and tool results": [
    isKind("turn"),
    sends("thinking"),
    sends("tool_result"),
  ],
  "a rule announcement": [({ request }) => request.messages.some(({ role }) => role === "system")],
  "a reply's check, which gives a verdict": [isKind("check"), writes(/"ok":\s*(true|false)/)],
  "a proposal of a total": [isKind("rule"), writes(/"total":\s*\{/)],
  "an article as a search result, which the reply cites": [sendsArticle, answers(/"search_result_location"/)],
  // The first request of such a turn ends on the customer's message, with the article still in the window.
  "a later turn with that article in its window": [sendsArticle, startsTurn],
  "a rule proposal": [isKind("rule")],
  "a turn after clearing": [
    isKind("turn"),
    ({ request }) => JSON.stringify(request).includes('\\"cleared\\":true'),
  ],
  "a summary": [isKind("summary"), ({ request }) => !request.compaction],
  "a subagent's step": [isKind("subagent")],
  "a deferred tool, loaded by find_tools": [offers("find_tools"), sends("tool_reference")],
  "a photo": [sends("image")],
  "a PDF": [sends("document")],
  "native clearing, applied": [answers(/"cleared_tool_uses":\s*[1-9]/)],
  "native compaction on demand": [isKind("summary"), uses("summarize"), answers(/"type":\s*"compaction"/)],
  "a turn after compaction on demand": [
    isKind("turn"),
    sends("compaction"),
    (each) => !uses("compact_20260112")(each),
  ],
  "native compaction at a threshold": [uses("compact_20260112"), answers(/"type":\s*"compaction"/)],
  "a turn after compaction at a threshold": [uses("compact_20260112"), sends("compaction")],
  "native tool search by BM25": [offers("tool_search_tool_bm25"), sends("tool_search_tool_result")],
  "native tool search by regex": [offers("tool_search_tool_regex"), sends("tool_search_tool_result")],
};

/** Overload and rate limits are not the request's fault, and the runtime retries them. */
export function isRejected({ status, answer }: Exchange): boolean {
  if (status === 200) return /^event: error\r?\ndata: .*"invalid_request_error"/m.test(answer);
  return status >= 400 && status < 500 && ![408, 409, 429].includes(status);
}

export function acceptedOfKind(exchanges: Exchange[], tests: Test[]): number {
  const isAnswered = ({ status, answer }: Exchange): boolean =>
    status === 200 && answer.includes("message_stop");
  return exchanges.filter((exchange) => isAnswered(exchange) && tests.every((test) => test(exchange))).length;
}
