import { byKind, lastResults, lastUserText } from "../../../src/kit/simulator/index.ts";
import { politeModel } from "../../../src/kit/testing/stand-ins.ts";
import { markup } from "./markup.ts";

const id = markup("input");
const INPUTS = {
  write_note: { key: "note", text: markup("note") },
  delegate: { task: markup("task"), refs: ["r1"] },
  follow_up: { at: new Date(Date.now() + 86_400_000).toISOString(), note: "Ask the carrier." },
  search_articles: { search: "zeppelin" },
  read_articles: { ids: ["returns"] },
  hand_off: { reason: markup("handoff") },
};
const stepsLeft = new Map();

/**
 * "call a b" makes those calls, "Refund $90 on 4417" asks for that, "say …" replies with the rest, "loop 500" takes
 * that many steps, "slowly" streams its reply, and "in vain" gets a subagent that declines.
 */
function turn(prompt) {
  // This one searches the articles, and answers with what it finds there.
  if (lastUserText(prompt).includes("Norway")) return politeModel(prompt);
  const said = lastResults(prompt).length > 0 ? "" : lastUserText(prompt);
  if (lastResults(prompt)[0]?.name === "read_articles")
    return { text: "You have 30 days.", cites: ["returns"] };
  if (said.includes("invent a link")) return "See https://made-up.example/help.";
  const names = /^call ([\w ]+)/m.exec(said)?.[1].trim().split(" ");
  if (names)
    return { text: markup("aside"), calls: names.map((name) => ({ name, input: INPUTS[name] ?? { id } })) };
  const [, dollars, order_id] = /^Refund \$(\d+) on (\w+)/m.exec(said) ?? [];
  if (dollars) return { calls: [{ name: "refund", input: { order_id, amount_cents: dollars * 100 } }] };
  const words = /^say (.*)/ms.exec(said)?.[1];
  if (words) return words;
  if (said.includes("in vain")) return { calls: [{ name: "delegate", input: { task: "Look in vain." } }] };
  const left = stepsLeft.get(prompt.caseId) ?? Number(/^loop (\d+)/m.exec(said)?.[1] ?? 0);
  if (left > 0) {
    stepsLeft.set(prompt.caseId, left - 1);
    return { calls: [{ name: "look", input: { id: String(left) } }] };
  }
  return said.includes("slowly") ? { text: markup("draft").repeat(3), chunkDelayMs: 400 } : markup("reply");
}

const finding = { claim: markup("claim"), quote: markup("result"), ref: "r1" };

export default byKind({
  turn,
  // A summary may not hold an identifier that its source lacks, so it has no digits.
  summary: "<img class=injected src=x>summary",
  subagent: (prompt) =>
    lastUserText(prompt).includes("in vain")
      ? { text: "No.", stopReason: "refusal" }
      : { calls: [{ name: "report", input: { answer: markup("answer"), findings: [finding] } }] },
  // Staff's answer is the new article, unless it corrects a draft that cited one.
  suggestion(prompt) {
    const { agentsDraft, staffAnswers, articles } = JSON.parse(lastUserText(prompt));
    const change = agentsDraft && { articleId: articles[0]?.articleId, replaces: "30 days" };
    const suggestion = { question: "Airships", title: markup("title"), text: staffAnswers.at(-1), ...change };
    return JSON.stringify({ suggestion });
  },
  rule: (prompt) =>
    JSON.stringify({
      tools: lastUserText(prompt).includes("no answer") ? [] : ["cancel"],
      conditions: [{ field: "id", operator: "equals", value: markup("proposal") }],
      effect: "deny",
      until: null,
      tellCustomer: /Tell them: ([^"]+)/.exec(lastUserText(prompt))?.[1] ?? null,
    }),
});
