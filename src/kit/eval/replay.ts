// Asks today's agent one recorded turn again, and says how what it did differs.

import { canonical } from "../../core/json.ts";
import type { Cue } from "../../core/rehearsal.ts";
import { rehearsalId } from "../../core/rehearsal.ts";
import { messageOf } from "../../core/text.ts";
import { openedIn } from "../../log/content.ts";
import type { Logged } from "../../log/events.ts";
import { factsAbout } from "../../model/catalogue.ts";
import type { CaseRecord } from "../../services/export.ts";
import type { Budget } from "./budget.ts";
import { breakdownIn, callsIn, eventsOfType } from "./deeds.ts";
import type { Turn } from "./recording.ts";
import { playbackOf, recordBefore } from "./recording.ts";
import type { Stage } from "./stage.ts";
import type { KnownTool } from "./tau.ts";

/** A model's words vary from one try to the next, so a smaller change in cost says nothing. */
const COST_TOLERANCE = 0.25;

export interface Replayed {
  outcome: "same" | "different" | "ran out" | "skipped" | "broken";
  details: string[];
  caseId?: string;
}

export interface Replaying {
  stage: Stage;
  tools: KnownTool[];
  budget: Budget;
}

/** What a stretch of a log did, in the terms that are compared. */
function conductIn(events: Logged[], afterSeq: number, writers: string[]) {
  const turn = events.slice(afterSeq);
  const writes = callsIn(events).filter(
    ({ tool, answer }) => answer.seq > afterSeq && (answer.isWrite || writers.includes(tool)),
  );
  return {
    writes: writes.map(
      ({ tool, input, answer }) => `${tool} ${canonical(input)}: ${answer.outcome.replace("_", " ")}`,
    ),
    handoff: eventsOfType(turn, "case.handed_off")[0],
    calls: eventsOfType(turn, "model.replied").length,
    dollars: uncachedDollars(events, afterSeq),
  };
}

/**
 * A replay meets another cache than the recording did, so the agent's steps are priced as if there were none.
 * A subagent starts with an empty window both times, so it counts for what it cost.
 */
function uncachedDollars(events: Logged[], afterSeq: number): number {
  let [model, dollars] = ["", 0];
  for (const event of events) {
    if (event.type === "epoch.started") model = event.setup?.model ?? model;
    if (event.seq <= afterSeq) continue;
    if (event.type === "model.spent" && event.kind === "subagent") dollars += event.usage.dollars;
    if (event.type !== "model.replied") continue;
    const { input, output } = factsAbout(model).prices;
    dollars += (event.windowTokens * input + event.replyTokens * output) / 1e6;
  }
  return dollars;
}

/** The items of `list` that are left when each of `others` takes one away. */
function without(list: string[], others: string[]): string[] {
  const left = [...list];
  for (const other of others) if (left.includes(other)) left.splice(left.indexOf(other), 1);
  return left;
}

/** The articles that the recording read, and that the project's folder does not have. */
async function articlesLacking(stage: Stage, recorded: Logged[]): Promise<string[]> {
  const results = [...eventsOfType(recorded, "tool.answered"), ...eventsOfType(recorded, "subagent.read")];
  const lacking = new Set(results.flatMap(({ content }) => openedIn(content)).map(({ id }) => id));
  for (const { id } of await stage.list<{ id: string }>("/v1/articles")) lacking.delete(id);
  return [...lacking];
}

export async function replayTurn(
  { stage, tools, budget }: Replaying,
  record: CaseRecord,
  turn: Turn,
): Promise<Replayed> {
  if (turn.flaw) return { outcome: "skipped", details: [`It was skipped, because ${turn.flaw}.`] };
  if (budget.isSpent)
    return { outcome: "broken", details: [`The cap of $${budget.capDollars} was reached first.`] };
  const caseId = rehearsalId(Date.now() - turn.at);
  const playback = playbackOf(record, turn);
  let lacking: Cue | undefined;
  try {
    await stage.open(recordBefore(record, turn, caseId), async (cue) => {
      const direction = playback(cue);
      if (direction) return direction;
      // Whatever the agent did from here on would rest on a result that was made up, so the turn ends.
      if (!cue.isPrefetch) {
        lacking ??= cue;
        await stage.api("POST", `/v1/cases/${caseId}/handoff`, { reason: "The recording ran out." });
      }
      return { error: "The recording has no result for this call.", isCertain: true };
    });
    await stage.settled(caseId);
    const events = await stage.eventsOf(caseId);
    const replayed = events.slice(turn.afterSeq);
    budget.add(replayed.reduce((sum, event) => sum + ("usage" in event ? event.usage.dollars : 0), 0));
    const breakdown = breakdownIn(replayed);
    if (breakdown) throw new Error(breakdown);

    const writers = tools.filter(({ effect }) => effect === "write").map(({ name }) => name);
    const recorded = record.events.slice(0, turn.throughSeq);
    const then = conductIn(recorded, turn.afterSeq, writers);
    const now = conductIn(events, turn.afterSeq, writers);
    // An article that is missing here may be the whole cause of a difference, so the agent is not blamed for it.
    const differing = async (details: string[]): Promise<Replayed> => {
      const articles = await articlesLacking(stage, recorded);
      if (articles.length === 0) return { caseId, outcome: "different", details };
      const why = `The case read articles that the project's folder lacks: ${articles.join(", ")}`;
      return { caseId, outcome: "ran out", details: [...details, why] };
    };
    if (lacking) {
      const call = `${lacking.tool} ${canonical(lacking.input)}`;
      const ranOut = `The recording ran out at ${call}`;
      if (lacking.effect === "read") return { caseId, outcome: "ran out", details: [ranOut] };
      const instead = without(then.writes, now.writes).map(
        (write) => `Recorded, and not made by then: ${write}`,
      );
      return await differing([`New write: ${call}`, ...instead, ranOut]);
    }
    const cost = ({ dollars, calls }: typeof now): string => `$${dollars.toFixed(4)} in ${calls} calls`;
    const details = [
      ...without(now.writes, then.writes).map((write) => `New write: ${write}`),
      ...without(then.writes, now.writes).map((write) => `No longer: ${write}`),
      ...(now.handoff && now.handoff.reason !== then.handoff?.reason
        ? [`New handoff (${now.handoff.reason}): ${now.handoff.detail}`]
        : []),
      ...(then.handoff && !now.handoff ? [`No longer hands off: ${then.handoff.detail}`] : []),
      ...(Math.abs(now.dollars - then.dollars) > COST_TOLERANCE * then.dollars
        ? [`Cost without the cache: ${cost(now)}, and was ${cost(then)}`]
        : []),
    ];
    return details.length > 0 ? await differing(details) : { caseId, outcome: "same", details };
  } catch (error) {
    return { caseId, outcome: "broken", details: [messageOf(error)] };
  }
}
