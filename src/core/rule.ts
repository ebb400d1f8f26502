export type Scalar = string | number | boolean;

export interface Comparison {
  gt?: number;
  gte?: number;
  lt?: number;
  lte?: number;
}

/** By field of the tool's input or facts, dotted for nested ones. A list means any of its values. */
export type Where = Record<string, Scalar | Scalar[] | Comparison>;

/** The call matches when it would take a sum past `gt`. Without `of`, the calls themselves are counted. */
export interface Total {
  of?: string;
  gt: number;
  per: "customer" | "shop";
  hours: number;
}

export interface Guard {
  /** `"*"` is every write that has the fields in `where`. */
  tool: string | string[];
  where?: Where;
  total?: Total;
  effect?: "deny" | "approve";
}

export interface Until {
  tool: string;
  where?: Where;
  result: Where;
}

export type RuleScope = "case" | "customer" | "all";

/** What a model made of a rule in plain words. It can add refusals. Until a person confirms it, it lifts and publishes nothing. */
export type Proposal =
  | { state: "pending" }
  | { state: "failed"; reason: string }
  /** The model found nothing that it restricts. It holds every write all the same, until a person agrees. */
  | { state: "none"; tellCustomer?: string }
  | { state: "proposed"; guard: Guard; until?: Until; tellCustomer?: string };

export interface Rule {
  id: string;
  /** Rises with each edit by a person. Approvals and releases are bound to it. */
  version: number;
  /** For staff and the agent alone. */
  text: string;
  /** The only part of the rule that a reply may repeat. */
  tellCustomer: string | null;
  author: string;
  scope: RuleScope;
  /** It was a private note in a helpdesk, and may never have been meant as a rule. */
  isNote: boolean;
  caseId: string | null;
  customerId: string | null;
  /** Null is guidance only, unless there is a `proposal`. */
  guard: Guard | null;
  /** Present while the rule is in plain words, when every write in its scope needs approval. */
  proposal: Proposal | null;
  until: Until | null;
  createdAt: number;
  expiresAt: number | null;
  releasedAt: number | null;
}

/** What code does with a call that a rule covers. */
export type Enforcement = "refusal" | "approval" | "none";

/** A rule as the model or an approver saw it. */
export interface SeenRule extends Pick<Rule, "id" | "version" | "text" | "author"> {
  tellCustomer?: string | null;
  /** It is absent in logs from before the model was told of it. */
  enforcement?: Enforcement;
  shopWide?: true;
}

export function seen(rule: Rule): SeenRule {
  const { id, version, text, tellCustomer, author, scope } = rule;
  return {
    id,
    version,
    text,
    author,
    ...(tellCustomer && { tellCustomer }),
    enforcement: enforcementOf(rule),
    ...(scope === "all" && { shopWide: true }),
  };
}

/** Whether a rule is among those in force, and has not been edited. */
export const stands =
  (inForce: Rule[]) =>
  (rule: Pick<Rule, "id" | "version">): boolean =>
    inForce.some(({ id, version }) => id === rule.id && version === rule.version);

function enforcementOf({ guard, proposal }: Rule): Enforcement {
  if (proposal || guard?.effect === "approve") return "approval";
  return guard ? "refusal" : "none";
}

/** A private note in which the model found no restriction is shown to the agent as data, and not as a rule. */
export function isMereNote({ isNote, proposal, guard }: Rule): boolean {
  return isNote && proposal?.state === "none" && !guard;
}
