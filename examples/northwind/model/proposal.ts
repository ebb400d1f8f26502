import { lastUserText, type Prompt } from "caseboard/testing";
import { centsIn, orderIdsIn } from "./request.ts";

interface Described {
  name: string;
  effect: "read" | "write";
  description: string;
  fields: string[];
}

const RESTRICTS = /\b(not|don't|never|no|hold|pause|stop|block|freeze|approv|ask|only|until|unless|before)/;
const ASKS_CONSENT = /\b(approv|ask me|consent|sign.?off|permission)/;
const EVERY_WRITE = /\b(anything|everything|writes|changes|nothing)\b/;
const DAILY_LIMIT = /\b(at most|more than|over)\b.*\b(a|per|each) day\b/;
const CONDITION = /\b(?:until|unless|before)\b/;

/** How many words of a tool's name the text uses, by their first five letters. */
function mentions(text: string, { name }: Described): number {
  const words = name.split(/[_-]/).filter((word) => !["get", "list", "issue", "order"].includes(word));
  return words.filter((word) => text.includes(word.slice(0, 5))).length;
}

/** Reads "<do not do something> until <some check>" against the tools in the request. English only. */
export function proposeGuard(prompt: Prompt): string {
  const { rule, tools }: { rule: string; tools: Described[] } = JSON.parse(lastUserText(prompt));
  const text = rule.normalize("NFKC").toLowerCase().replaceAll("’", "'");
  const [head = "", tail = ""] = text.split(CONDITION);
  // "Until the address is checked, do not refund" puts its condition first.
  const [awaited = "", restricted = ""] = head.trim() ? [tail, head] : tail.split(/,(.*)/s);

  const named = tools.filter((tool) => tool.effect === "write" && mentions(restricted, tool) > 0);
  const names = named.length === 0 && EVERY_WRITE.test(restricted) ? ["*"] : named.map(({ name }) => name);
  const fields = (named.length > 0 ? named : tools).flatMap((tool) => tool.fields);
  const conditions = fields.includes("order_id")
    ? orderIdsIn(restricted).map((value) => ({ field: "order_id", operator: "equals", value }))
    : [];
  const dailyCents =
    DAILY_LIMIT.test(restricted) && fields.includes("amount_cents") ? centsIn(restricted) : undefined;
  const per = restricted.includes("customer") ? "customer" : "shop";
  const total = dailyCents === undefined ? null : { of: "amount_cents", gt: dailyCents, per, hours: 24 };
  const cents = /\b(over|above|more than|exceed)/.test(restricted) ? centsIn(restricted) : undefined;
  if (!total && cents !== undefined && fields.includes("amount_cents")) {
    const field = /orders? (of |worth )?(over|above|more)/.test(restricted) ? "total_cents" : "amount_cents";
    conditions.push({ field, operator: "gt", value: String(cents) });
  }

  const check = tools.find((tool) => tool.name.startsWith("check_") && awaited.includes(tool.name.slice(6)));
  return JSON.stringify({
    tools: total || RESTRICTS.test(text) ? names : [],
    conditions,
    total,
    effect: ASKS_CONSENT.test(text) ? "approve" : "deny",
    until: check ? { tool: check.name, resultField: "verified", equals: "true" } : null,
  });
}
