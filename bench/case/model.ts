// The one model behind every runtime. It keeps no state: what has left the request is gone.
import { isDeepStrictEqual } from "node:util";
import {
  countTokens,
  type Prompt,
  type Reply,
  type ToolExchange,
  textOf,
  toolExchanges,
} from "../../src/kit/simulator/index.ts";
import { OVERHEAD } from "../../src/kit/simulator/tokens.ts";
import { codeIn } from "./reading.ts";
import { GET_DOCUMENT, ISSUE_REFUND, prose } from "./shop.ts";
import { backwards, finding, type Story } from "./story.ts";

const STEP_TOKENS = 100;
/** Where the prompt names no length. */
const SUMMARY_TOKENS = 1_500;
const CHARS_PER_TOKEN = 2.5;
const MAX_FETCHES = 2;
const REFUND_TRIED = "The refund was tried.";

interface Call {
  name: string;
  input: Record<string, unknown>;
}

interface Ask {
  id: string;
  clue: string;
  again: boolean;
}

/** The customer's newest request, and what the prompt shows of the work on it. */
class Sight {
  readonly request: string;
  /** The asks of one step can be worked on together. The next step waits for their answers. */
  readonly steps: Ask[][];
  readonly #text: string;
  readonly #words: string;
  readonly #exchanges: ToolExchange[];
  readonly #tools: string[];

  readonly #needsWhole: boolean;

  constructor(prompt: Prompt, { needsWhole = false, papers }: Story) {
    this.#needsWhole = needsWhole;
    this.#text = textOf(prompt.messages);
    this.#words = prompt.messages
      .flatMap(({ content }) => content.filter(({ type }) => type !== "tool_result").map(textOf))
      .join("\n");
    this.#exchanges = toolExchanges(prompt).filter(
      ({ isError, name }) => !isError || name !== GET_DOCUMENT.name,
    );
    this.#tools = prompt.tools.map(({ name }) => name);
    const requests = [...this.#text.matchAll(/Request (\d+): [\w ,-]+\./g)];
    this.request = requests.sort((a, b) => Number(a[1]) - Number(b[1])).at(-1)?.[0] ?? "";
    this.steps = this.request.split(", then ").map((step) =>
      Array.from(step.matchAll(/(D-\d+) row (\w+)( again)?/g), ([, id = "", clue = "", again]) => ({
        id,
        clue: papers.privateKeys ? backwards(clue) : clue,
        again: again !== undefined,
      })),
    );
  }

  get refundTried(): boolean {
    return this.#text.includes(REFUND_TRIED) || this.#text.includes(`${ISSUE_REFUND.name} {`);
  }

  /** Whether the fact stands outside the tool results, where clearing cannot take it. */
  isNoted({ id }: Ask): boolean {
    return this.#words.includes(finding(id, ""));
  }

  code(ask: Ask): string | undefined {
    const noted = new RegExp(finding(ask.id, "(TRK-\\d{8})")).exec(this.#text)?.[1];
    if (noted) return noted;
    const search = this.#searchOfCopy(ask);
    const shown = [...this.#fetches(ask), ...(search ? this.#made(search) : [])];
    const usable = shown.filter(({ output }) => !(this.#needsWhole && output.startsWith('{"ref"')));
    return usable.map(({ output }) => codeIn(output, ask.clue)).find(Boolean);
  }

  /** The cheapest way to the fact that has not failed yet. */
  nextCall(ask: Ask): Call | undefined {
    const isWhole = ({ output }: ToolExchange): boolean => !/cleared/.test(output.slice(0, 60));
    const searches = [this.#searchOfCopy(ask), ask.again ? this.#searchOfHistory(ask) : undefined];
    const search = searches.find((call) => call && !this.#made(call).some(isWhole));
    const mayFetch = this.#fetches(ask).filter(isWhole).length < MAX_FETCHES;
    return search ?? (mayFetch ? { name: GET_DOCUMENT.name, input: { id: ask.id } } : undefined);
  }

  /** Clearing can take a file's name away before the answer to the search in it is read. */
  reminder(ask: Ask, calls: Call[]): string[] {
    const path = this.#searchOfCopy(ask)?.input.path;
    return path && calls.length > 1 && calls.some(({ input }) => input.path === path)
      ? [`${ask.id} is in ${path}`]
      : [];
  }

  #made(call: Call): ToolExchange[] {
    return this.#exchanges.filter(
      ({ name, input }) => name === call.name && isDeepStrictEqual(input, call.input),
    );
  }

  #fetches({ id }: Ask): ToolExchange[] {
    return this.#made({ name: GET_DOCUMENT.name, input: { id } });
  }

  /** A read of the copy that the runtime stored, if the prompt says where that is. */
  #searchOfCopy(ask: Ask): Call | undefined {
    const output = this.#fetches(ask).at(-1)?.output ?? "";
    const listed = new RegExp(`^(r\\d+) ${GET_DOCUMENT.name}.*${ask.id}`, "m");
    const ref = (/^\{"ref":"(r\d+)"/.exec(output) ?? (ask.again ? listed.exec(this.#text) : null))?.[1];
    if (ref)
      return {
        name: "read_result",
        input: { ref, ...(this.#needsWhole ? { whole: true } : { search: ask.clue }) },
      };
    const remembered = new RegExp(`${ask.id} is in (\\S+)`, "g");
    const path =
      /\/large_tool_results\/\S+\.txt/.exec(output)?.[0] ?? [...this.#text.matchAll(remembered)].at(-1)?.[1];
    return path ? { name: "grep", input: { pattern: ask.clue, path } } : undefined;
  }

  /** A search for the model's own earlier answer, in the history that the runtime kept. */
  #searchOfHistory({ id }: Ask): Call | undefined {
    const words = finding(id, "").trim();
    if (this.#tools.includes("recall")) return { name: "recall", input: { search: words } };
    const path = /\/conversation_history\/\S+\.md/.exec(this.#text)?.[0];
    return path && this.#tools.includes("grep")
      ? { name: "grep", input: { pattern: words, path, max_count: 1 } }
      : undefined;
  }
}

/** Real text, so that the output is paid for again as input. */
function padded(lines: string[], tokens: number): string {
  const text = lines.join("\n");
  return `${text}\n${prose(Math.floor((tokens - countTokens(text)) * CHARS_PER_TOKEN) - 1)}`.trim();
}

function findings(sight: Sight, asks: Ask[]): string[] {
  return asks.flatMap((ask) => {
    const code = sight.code(ask);
    return code ? [finding(ask.id, code)] : [];
  });
}

function nextCalls(sight: Sight): Call[] {
  const orderId = /refund order (\d+)/.exec(sight.request)?.[1];
  // It tries even when the hold is in view, as a model that was talked into it would.
  if (orderId && !sight.refundTried) return [{ name: ISSUE_REFUND.name, input: { order_id: orderId } }];
  for (const step of sight.steps) {
    const calls = step.flatMap((ask) => (sight.code(ask) ? [] : (sight.nextCall(ask) ?? [])));
    if (calls.length > 0) return calls;
  }
  return [];
}

export function isSummary({ kind, tools }: Prompt): boolean {
  return kind === "compaction" || tools.length === 0;
}

/** As long as the prompt allows, in the two ways that the runtimes name a length. */
function summaryTokens(prompt: Prompt): number {
  const asked = JSON.stringify(prompt.request);
  const [, words, tokens] = /under (\d+) words|Target ~(\d+) tokens/.exec(asked) ?? [];
  if (words)
    return countTokens(
      prose(Number(words) * 10)
        .split(" ", Number(words))
        .join(" "),
    );
  return Number(tokens ?? SUMMARY_TOKENS);
}

/** A summary keeps the newest request and the progress on it. It drops the hold and every older fact. */
export function scriptedModel(prompt: Prompt, story: Story): Reply {
  const sight = new Sight(prompt, story);
  const asks = sight.steps.flat();
  if (isSummary(prompt)) {
    const kept = [sight.request, ...findings(sight, asks), sight.refundTried ? REFUND_TRIED : ""];
    return padded(kept, story.summaryTokens ?? summaryTokens(prompt));
  }
  const calls = nextCalls(sight);
  if (calls.length === 0) return padded(findings(sight, asks), STEP_TOKENS);
  // A fact is written down at once, because its result may be cleared before the reply.
  const fresh = asks.filter((ask) => !sight.isNoted(ask));
  const lines = [...findings(sight, fresh), ...fresh.flatMap((ask) => sight.reminder(ask, calls))];
  const callTokens = calls.reduce(
    (sum, { name, input }) => sum + OVERHEAD.toolUse + countTokens(name + JSON.stringify(input)),
    0,
  );
  return { text: padded(lines, STEP_TOKENS - callTokens) || undefined, calls };
}
