// Looks at an approval before it is taken, so that one which cannot lead to its call leaves the card standing.
// Nothing here permits anything: the approved call is checked from the start, like any other.

import { isToolError, Rejection, TryLater } from "../../core/errors.ts";
import { asStored, canonical, type Fields, isFields } from "../../core/json.ts";
import { report, traceOf } from "../../core/report.ts";
import { within } from "../../core/within.ts";
import { redactData } from "../../define/redact.ts";
import type { Approval } from "../../log/events.ts";
import { hasInput } from "../../rules/fields.ts";
import type { Ruling } from "../api.ts";
import { CallBudget } from "../call-budget.ts";
import { consultToolGuard, invoke } from "../calls/invoke.ts";
import type { Engine } from "../engine.ts";
import { D1_PATIENCE_MS } from "../rule-cache.ts";
import { toolboxOf } from "../turn/setup.ts";
import { cardsOf } from "./cards.ts";

/** The approver's input, if it is not the card's own. */
export function changedInput(card: Approval, input: Fields | undefined): Fields | undefined {
  return canonical(input) === canonical(card.input) ? undefined : input;
}

export async function vetApproval(engine: Engine, id: string, ruling: Ruling): Promise<void> {
  const { platform, journal } = engine;
  const card = journal.state.approvals.find((pending) => pending.id === id);
  if (card?.kind !== "approval" || ruling.decision !== "approve") return;
  const input = changedInput(card, ruling.input);
  const asked = input ? await withInput(engine, card, input) : card;
  // While D1 is down the approval is taken, and its write waits for the rules.
  const [shown] = await within(platform.clock, D1_PATIENCE_MS, journal.erasureSignal, () =>
    cardsOf(engine, [asked]),
  ).catch(() => []);
  const rule = shown?.rules.find(({ refuses }) => refuses);
  if (rule)
    throw new Rejection(
      409,
      `The card is still waiting, because ${rule.author}'s rule refuses this: ${rule.text}`,
      "rules",
    );
}

/** The card as it would be with another input. It throws unless the tool's schema, owner and guard all take that. */
async function withInput(engine: Engine, card: Approval, input: Fields): Promise<Approval> {
  const { platform, journal } = engine;
  const refused = (why: string): Rejection => new Rejection(422, why, "input");
  const tool = (await toolboxOf(engine)).tools.find(({ name }) => name === card.tool);
  if (!tool) throw refused(`There is no tool called ${card.tool} any more.`);
  for (const [field, value] of Object.entries(input)) {
    if (canonical(value) === canonical(card.input[field])) continue;
    // A schema may drop a misspelt field in silence, and the call would then run without the change.
    if (tool.schema.properties && !hasInput(tool, field))
      throw refused(`${tool.name} has no field ${field}.`);
    if (canonical(await redactData(platform.agent(), value)) !== canonical(value))
      throw refused(`${field} holds something that this desk does not store, such as a card number.`);
  }
  const call = { ref: card.ref, tool: card.tool, input };
  // These calls are the request's, so they do not wait for the alarm's budget.
  const asking = { ...engine, budget: new CallBudget(journal) };
  try {
    const parsed = await tool.parse(input);
    const { decision, reason } = await consultToolGuard(asking, call, tool, parsed, journal.erasureSignal);
    if (decision === "deny") throw refused(reason);
    const found = tool.facts && (await invoke(asking, call, tool, "facts", parsed, journal.erasureSignal));
    return { ...card, input, facts: isFields(found) ? asStored(found) : {} };
  } catch (error) {
    if (error instanceof Rejection) throw error;
    if (isToolError(error)) throw refused(error.message);
    report("warn", "input.unchecked", { caseId: journal.state.caseId, ref: card.ref, ...traceOf(error) });
    throw new TryLater("The tool failed while it checked that input. See the log.");
  }
}
