import { plainName } from "../../model/catalogue.ts";
import {
  lastResults,
  lastUserText,
  MODELS,
  type ModelSpec,
  type Prompt,
  type Reply,
  type ScriptedModel,
} from "../simulator/index.ts";
import { UNSCRIPTED } from "../simulator/script.ts";

const SUMMARY = "The customer and the agent have been working on the case.";

/**
 * The default replies to the model calls that are not turns. The summary holds no facts. No guard is proposed for a
 * rule, which is safe, because every write then needs approval.
 */
const HOUSEKEEPING: Record<string, Reply> = {
  ...UNSCRIPTED,
  summary: SUMMARY,
  compaction: SUMMARY,
  rule: { stopReason: "refusal" },
};

export function housekeepingReply({ kind }: Prompt): Reply | undefined {
  return HOUSEKEEPING[kind ?? "turn"];
}

const SCRIPTED = "This is a scripted reply: set ANTHROPIC_API_KEY to talk to Claude.";

/** Searches for a question, reads the best article that is for customers, and cites its first paragraph. */
function answerFromArticles(prompt: Prompt): Reply | undefined {
  const search = lastUserText(prompt)
    .replace(/<caseboard>.*?<\/caseboard>/gs, "")
    .trim();
  const hasArticles = prompt.tools.some(({ name }) => name === "read_articles");
  if (!hasArticles || !/[?？]|policy/i.test(search)) return undefined;
  const [last] = lastResults(prompt);
  if (!last) return { calls: [{ name: "search_articles", input: { search } }] };
  if (last.name === "search_articles") {
    const [, earlier, listed] =
      /^Best matches, shown earlier: ([^,\n]+)|^([^|\n]+) \| (?!\[staff only\])/m.exec(last.output) ?? [];
    const id = earlier ?? listed;
    return id ? { calls: [{ name: "read_articles", input: { ids: [id] } }] } : undefined;
  }
  const article = prompt.messages
    .flatMap(({ content }) => content)
    .flatMap((block) => (block.type === "tool_result" && Array.isArray(block.content) ? block.content : []))
    .filter((block) => block.type === "search_result")
    .findLast(({ source, title }) => source === String(last.input.ids) && !title.startsWith("[staff only]"));
  return article && { text: `${article.content[0]?.text}\n\n${SCRIPTED}`, cites: [article.source] };
}

/** Plays the model for a project that has no scripted model of its own. It calls none of the project's tools. */
export const politeModel: ScriptedModel = (prompt) =>
  housekeepingReply(prompt) ?? answerFromArticles(prompt) ?? `Thank you for your message. ${SCRIPTED}`;

/**
 * A project may name its model as a cloud does, or use one that the simulator does not know. Its tests and a
 * keyless `caseboard dev` must still run, so an unknown model is played as the default one.
 */
export function nearestModel(id: string): ModelSpec {
  return new Map<string, ModelSpec>(Object.entries(MODELS)).get(plainName(id)) ?? MODELS["claude-sonnet-5-5"];
}
