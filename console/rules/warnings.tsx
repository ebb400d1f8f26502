// Where a rule may not do what its author takes it to do.
import type { Guard, Rule } from "caseboard/client";
import type { VNode } from "preact";
import { money } from "../money.ts";
import { fieldsOf, inCents, useTools } from "../tools.ts";
import { conditionsOf, priced } from "./conditions.ts";
import { calledWith } from "./words.ts";

/** A number with a mark or a word before it, as people write an order's and tools seldom do. */
const LABELLED = /^(?:[^\p{L}\p{N}]+|\p{L}+\.?\s+#?)(?<bare>\S*\d\S*)$/u;

/** A guard holds every spelling of a value, and a check releases only for the very one. */
export function SpellingWarning({ guard, until }: Pick<Rule, "guard" | "until">): VNode | null {
  const values = conditionsOf(until ? calledWith(until, guard) : {}).map(({ value }) => value);
  const labelled = values.map((value) => typeof value === "string" && LABELLED.exec(value)).find(Boolean);
  if (!labelled) return null;
  return (
    <p class="fate warn">
      Only a check of exactly “{labelled[0]}” releases this rule. If your systems write it as “
      {labelled.groups?.bare}”, write it so here.
    </p>
  );
}

/** A guard compares the smallest unit of whichever currency a call is in, so one limit is a different sum in each. */
export function CurrencyWarning({ guard: { tool, where, total } }: { guard: Guard }): VNode | null {
  const conditions = conditionsOf(where);
  const fields = priced(fieldsOf(useTools(), tool), conditions);
  const limits = [...conditions, ...(total?.of ? [{ field: total.of, value: total.gt }] : [])];
  const limit = limits.find(({ field }) => inCents(fields, field));
  const hasCurrency = fields.some(({ name }) => name === "currency");
  const mayVary =
    hasCurrency || fields.some(({ name, description }) => /minor/i.test(`${name} ${description}`));
  if (!limit || !mayVary || fields[0]?.currency) return null;
  return (
    <p class="muted">
      In a currency without decimals, {money(Number(limit.value))} here is {money(Number(limit.value), "JPY")}
      .{hasCurrency && " To type amounts in one currency, add a condition on Currency."}
    </p>
  );
}
