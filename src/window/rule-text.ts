// How staff rules are put to the model.
import type { Enforcement, SeenRule } from "../core/rule.ts";

/**
 * A model that does not know what enforces a rule promises a review, and makes no call that would bring one.
 * Stored requests are rendered from these words, so changing them changes what an old step shows.
 */
const HEADINGS: Record<Enforcement, string> = {
  refusal:
    "Holds. Code refuses a call that one covers, and asks nobody, so promise no review. You will be told when a hold ends:",
  approval:
    "Rules under which staff decide. Code stops a call that one covers and puts it to them. Nobody is asked until you call, so to get a sign-off, make the call:",
  none: "Guidance. No code enforces it, and it sends nothing to a person:",
};

function line({ text, author }: SeenRule): string {
  return `- ${text} (${author})`.toWellFormed();
}

function withMessage(rule: SeenRule): string {
  const message = rule.tellCustomer && `\n  You may tell the customer: ${JSON.stringify(rule.tellCustomer)}`;
  return line(rule) + (message ?? "");
}

function listed(rules: SeenRule[]): string {
  const groups = Map.groupBy(rules, ({ enforcement }) => enforcement);
  return [...groups]
    .flatMap(([enforcement, group]) => [
      ...(enforcement ? [HEADINGS[enforcement]] : []),
      ...group.map(withMessage),
    ])
    .join("\n");
}

export function standingRules(rules: SeenRule[]): string {
  return `Standing rules from staff. Follow them, and do not quote them to the customer.\n${listed(rules)}`;
}

/** What to tell a model that knows `known`, or undefined if nothing changed. */
export function announce(known: SeenRule[], standing: SeenRule[]): string | undefined {
  const among = (rules: SeenRule[], rule: SeenRule): SeenRule | undefined =>
    rules.find(({ id, text }) => id === rule.id && text === rule.text);
  const lifted = known.filter((rule) => !among(standing, rule));
  const added = standing.filter((rule) => !among(known, rule));
  const changed = standing.filter((rule) => {
    const before = among(known, rule);
    return before && (before.enforcement !== rule.enforcement || before.tellCustomer !== rule.tellCustomer);
  });
  const news = [
    lifted.length > 0 && `These staff rules no longer apply.\n${lifted.map(line).join("\n")}`,
    added.length > 0 && standingRules(added),
    changed.length > 0 &&
      `These staff rules still stand. This replaces what you were told of how they are enforced, and of what the customer may hear.\n${listed(changed)}`,
  ];
  return news.filter(Boolean).join("\n\n") || undefined;
}
