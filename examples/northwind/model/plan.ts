import { isDeepStrictEqual } from "node:util";
import type { Reply, ToolExchange } from "caseboard/testing";
import type { Sight } from "./sight.ts";

/**
 * Work that may take several steps. It is run from its start at every step, and is never resumed: calls whose
 * results are in view return at once, and the first thing it yields is the model's reply.
 */
export type Plan<Result = string> = Generator<Reply, Result>;

export interface Call {
  name: string;
  input: Record<string, unknown>;
}

export function nextStep(plan: Plan): Reply {
  return plan.next().value;
}

export function* stop(reply: Reply): Plan<never> {
  for (;;) yield reply;
}

export function jsonIn(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

/** The ref of a pointer, or of the stub of a cleared result. */
export function refOf({ output }: ToolExchange): string | undefined {
  const { ref, preview, cleared } = jsonIn(output);
  return typeof ref === "string" && (preview !== undefined || cleared) ? ref : undefined;
}

function isCleared(result: ToolExchange): boolean {
  return result.cleared || jsonIn(result.output).cleared === true;
}

function answerTo(sight: Sight, { name, input }: Call): ToolExchange | undefined {
  return sight.results.findLast((result) => result.name === name && isDeepStrictEqual(result.input, input));
}

function* send(sight: Sight, calls: Call[]): Plan<never> {
  const deferred = calls.find(({ name }) => !sight.toolNames.includes(name))?.name;
  if (!deferred) return yield* stop({ calls });
  const search = { name: "find_tools", input: { search: deferred } };
  if (
    sight.toolNames.some((name) => name.startsWith("tool_search_tool")) &&
    !sight.searches.includes(deferred)
  ) {
    return yield* stop({ search: deferred });
  }
  const lastSearch = answerTo(sight, search);
  if (sight.toolNames.includes(search.name) && (!lastSearch || isCleared(lastSearch))) {
    return yield* stop({ calls: [search] });
  }
  return yield* stop(
    "I am sorry, I have no way to do that here. Would you like me to pass this to a colleague?",
  );
}

/** Makes the calls side by side, once in a turn. A result may be an error, or may have been cleared since. */
export function* attempt(sight: Sight, ...calls: Call[]): Plan<ToolExchange[]> {
  const missing = calls.filter((call) => !answerTo(sight, call));
  if (missing.length > 0) return yield* send(sight, missing);
  return calls.flatMap((call) => answerTo(sight, call) ?? []);
}

/** Like `attempt`, but an error ends the turn with an explanation. */
export function* load(sight: Sight, ...calls: Call[]): Plan<ToolExchange[]> {
  const results = yield* attempt(sight, ...calls);
  const failed = results.find(({ isError }) => isError);
  return failed ? yield* stop(apologyFor(failed)) : results;
}

/** A result's text. Of one that is behind a ref, only the part that `narrow` asks for. */
export function* read(sight: Sight, call: Call, narrow: { search?: string; query?: string } = {}): Plan {
  const [result] = yield* load(sight, call);
  const ref = result && call.name !== "read_result" && refOf(result);
  if (ref)
    return String(jsonIn(yield* read(sight, { name: "read_result", input: { ref, ...narrow } })).content);
  // The API's own clearing leaves no ref, so the call is made again.
  return result && !isCleared(result) ? result.output : yield* send(sight, [call]);
}

/** The rows of a text result that hold a word. */
export function* rowsWith(sight: Sight, call: Call, word: string): Plan<string[]> {
  const rows = (yield* read(sight, call, { search: word })).split("\n");
  return rows.filter((row) => row.toLowerCase().includes(word.toLowerCase()));
}

export function apologyFor({ output, input }: ToolExchange): string {
  if (output.includes("not signed in")) {
    return "First, please give me the email address on your account. (To try it: ada@example.com.)";
  }
  if (output.includes("found on this customer's account")) {
    return `I cannot find order ${input.order_id} on your account. Please check the number, or ask me to list your orders.`;
  }
  return "I am sorry, that did not work, and I have changed nothing. Would you like me to pass this to a colleague?";
}
