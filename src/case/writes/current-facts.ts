import { Rejection } from "../../core/errors.ts";
import { asStored, type Fields, isFields } from "../../core/json.ts";
import { report, traceOf } from "../../core/report.ts";
import { within } from "../../core/within.ts";
import { contextFor } from "../calls/invoke.ts";
import type { Engine } from "../engine.ts";
import { toolboxOf } from "../turn/setup.ts";

/** Someone is waiting to see them, so this is shorter than a tool's own time limit. */
const FACTS_MS = 10_000;

/** Asks the card's tool for its facts again, for a person to read. Nothing is stored. Null means that it failed. */
export async function currentFacts(engine: Engine, id: string): Promise<Fields | null> {
  const { platform, journal } = engine;
  const card = journal.state.approvals.find((pending) => pending.id === id);
  if (journal.state.draft?.id === id) return {};
  if (!card) throw new Rejection(404, "No such card is waiting.");
  const tool = (await toolboxOf(engine)).tools.find(({ name }) => name === card.tool);
  if (!tool?.facts) return card.facts;
  try {
    const found = await within(platform.clock, FACTS_MS, journal.erasureSignal, async (signal) => {
      // Looking at a card must not decide whose case this is.
      const context = { ...contextFor(engine, card, signal), identify: async () => {} };
      return platform.runTool(tool, "facts", await tool.parse(card.input), context, card.input);
    });
    return isFields(found) ? asStored(found) : null;
  } catch (error) {
    report("warn", "facts.unread", { caseId: journal.state.caseId, ref: card.ref, ...traceOf(error) });
    return null;
  }
}
