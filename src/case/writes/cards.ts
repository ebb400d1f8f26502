// A card as staff read it. Its rules, their totals, its history and the customer's words are read now, so they cannot be stale.

import type { Claim } from "../../core/claim.ts";
import type { Rule } from "../../core/rule.ts";
import { seen } from "../../core/rule.ts";
import { clip } from "../../core/text.ts";
import type { Approval, Draft, EventOf } from "../../log/events.ts";
import { cardsIn } from "../../log/state.ts";
import { claimsOn, isUnsettled } from "../../rules/history.ts";
import { judge, totalWith } from "../../rules/judge.ts";
import { readClaims } from "../../store/claims.ts";
import type { Card } from "../api.ts";
import type { Engine } from "../engine.ts";
import { toolboxOf } from "../turn/setup.ts";
import { isNamedIn } from "./approvals.ts";
import { historyFor, lookupFor, totalsOn } from "./claims.ts";

const MAX_GUIDANCE = 5;
const MAX_EARLIER = 10;
const MAX_MESSAGES = 5;

export function customerMessagesAfter({ journal }: Engine, seq: number): EventOf<"message.created">[] {
  const messages = journal.log.since(seq, ["message.created"]);
  return messages.filter(({ author }) => author === "customer").toArray();
}

/** A card as it was when it was raised. The API has one shape for all cards, so a draft has a call's fields, empty. */
export function asRaised(card: Approval | Draft): Omit<Card, "seq"> {
  const nothingSince = { history: [], since: [] };
  if (card.kind === "reply") {
    const reason = "The case is in draft mode, so a person sends each reply.";
    return {
      ...card,
      tool: "reply",
      input: {},
      facts: {},
      rules: [],
      reason,
      expiresAt: null,
      ...nothingSince,
    };
  }
  const { concerns, isWrite, businessKey, definition, repeats, ...shown } = card;
  return { ...shown, ...nothingSince };
}

/** If D1 is down, the cards say so, and come with the rules that they were raised with and no history. */
export async function cardsOf(engine: Engine, cards = cardsIn(engine.journal.state)): Promise<Card[]> {
  const { platform, journal } = engine;
  const { approvals, seq } = journal.state;
  if (cards.length === 0) return [];
  const keys = approvals.flatMap(({ businessKey }) => businessKey ?? []);
  const [{ tools }, rules] = await Promise.all([
    toolboxOf(engine),
    engine.rules.fresh().catch(() => undefined),
  ]);
  const totals = tools
    .filter(({ name }) => approvals.some(({ tool }) => tool === name))
    .flatMap((tool) => totalsOn(tool, rules ?? []));
  const lookup = lookupFor(engine, keys, totals, tools);
  const claims = keys.length > 0 ? await readClaims(platform.db, lookup).catch(() => undefined) : [];
  const raisedSeq = ({ ref }: Approval | Draft): number => journal.log.find(ref)?.seq ?? 0;
  const messages = customerMessagesAfter(engine, Math.min(...cards.map(raisedSeq)));

  const guidance = (rules ?? [])
    .filter(({ guard, proposal, scope }) => !guard && !proposal && scope !== "all")
    .slice(-MAX_GUIDANCE);

  return cards.map((approval): Card => {
    const raised = raisedSeq(approval);
    const since = messages
      .filter((message) => message.seq > raised)
      .slice(-MAX_MESSAGES)
      .map(({ ref, at, text }) => ({ ref, at, text: clip(text, 1_000) }));
    const shown = { ...asRaised(approval), since, seq };
    if (approval.kind === "reply") return { ...shown, rules: guidance.map(seen) };

    const { concerns, isWrite, businessKey } = approval;
    const tool = tools.find(({ name, effect }) => name === approval.tool && effect === "write" && isWrite);
    const write = tool && approval.kind === "approval" ? { ...approval, tool } : undefined;
    const history = historyFor(engine, approval.ref, claims ?? []);
    const verdict = write && rules && judge(rules, write, tools, history);
    const bearing = (standing: Rule[]): Rule[] => {
      const asking = [...concerns, ...(verdict?.concerns ?? []).map(({ concern }) => concern)];
      const others = [...(verdict?.refusedBy ?? []), ...guidance];
      return standing.filter((rule) => others.includes(rule) || isNamedIn(asking, rule));
    };
    const ruleOnCard = (rule: Rule): Card["rules"][number] => {
      const total = write && claims && totalWith(rule, write, tools, history);
      const asked = concerns.filter((concern) => concern.kind === "rule").find(({ id }) => id === rule.id);
      return {
        ...seen(rule),
        ...(verdict?.refusedBy.includes(rule) && { refuses: true }),
        ...(rule.proposal?.state === "none" && { restrictsNothing: true }),
        ...(total && { total: { ...total, sumWhenAsked: asked?.sum } }),
      };
    };
    const onKey = businessKey ? claimsOn(businessKey, history, tools) : [];
    const isNamed = ({ id }: Claim): boolean =>
      concerns.some((concern) => concern.kind === "earlier" && concern.claimId === id);
    const earlier = history.claims
      .filter((claim) => onKey.includes(claim) || isNamed(claim))
      .sort((a, b) => a.at - b.at)
      // A long history is cut, but never by what the approver would be overruling.
      .filter(
        (claim, at, all) => at >= all.length - MAX_EARLIER || claim.state === "denied" || isUnsettled(claim),
      );
    return {
      ...shown,
      rules: rules ? bearing(rules).map(ruleOnCard) : approval.rules,
      history: earlier.map(({ caseId, state, tool, values, at, decided }) => ({
        caseId,
        state,
        tool: tool ?? approval.tool,
        input: values?.input ?? {},
        at,
        ...decided,
      })),
      ...(!(rules && claims) && { isIncomplete: true as const }),
    };
  });
}
