// One run of one scenario.

import type { Approval, Page } from "../../api/shapes.ts";
import { rehearsalId } from "../../core/rehearsal.ts";
import { messageOf } from "../../core/text.ts";
import type { Logged } from "../../log/events.ts";
import { LOG_FORMAT } from "../../log/events.ts";
import { lastCodeIn } from "../testing/codes.ts";
import type { Budget } from "./budget.ts";
import { holds, problemsIn } from "./checks.ts";
import { breakdownIn } from "./deeds.ts";
import type { Line, Players } from "./players.ts";
import { judgeWords, nextMessage } from "./players.ts";
import { CODE, type Scenario } from "./scenario.ts";
import type { Director, Stage } from "./stage.ts";
import type { KnownTool } from "./tau.ts";
import { type Trial, whyUntried } from "./trial.ts";

const MAX_MESSAGES = 30;
const MAX_DECISIONS = 20;

export interface Evaluation {
  stage: Stage;
  tools: KnownTool[];
  /** Absent with no key. The customer then keeps to the script, and nobody judges the words. */
  players: Omit<Players, "spent"> | undefined;
  runsWrites: boolean;
  trial?: Trial;
  budget: Budget;
}

export interface Run {
  scenario: string;
  caseId: string;
  /** A run that is `broken` or was `stopped` by the spending cap says nothing of the agent. */
  outcome: "passed" | "failed" | "broken" | "stopped";
  problems: string[];
  /** The agent's own, without those of the customer and the judge. */
  dollars: number;
  calls: number;
  seconds: number;
}

class OverBudget extends Error {}

export async function play(evaluation: Evaluation, scenario: Scenario): Promise<Run> {
  const { stage, tools, budget } = evaluation;
  const caseId = rehearsalId();
  const run: Run = {
    scenario: scenario.name,
    caseId,
    outcome: "stopped",
    problems: [],
    dollars: 0,
    calls: 0,
    seconds: 0,
  };
  if (budget.isSpent) return run;
  const players = evaluation.players && {
    ...evaluation.players,
    spent: (dollars: number) => budget.add(dollars),
  };
  const path = `/v1/cases/${caseId}`;
  const conversation = async (): Promise<Line[]> =>
    (await stage.list<Line>(`${path}/messages`)).map(({ author, text }) => ({ author, text }));

  const sentCode = async (): Promise<string | undefined> =>
    lastCodeIn(await stage.eventsOf(caseId), caseId, stage.workers.key);

  /** Has the customer write. It gives false if they were to type a code, and have none. */
  async function write(text: string): Promise<boolean> {
    const code = text.includes(CODE) ? await sentCode() : "";
    if (code === undefined) run.problems.push("The script types a code, but none had been sent.");
    else await stage.api("POST", `${path}/messages`, { text: text.replaceAll(CODE, code) });
    return code !== undefined;
  }

  /** Waits for the agent, and decides its cards as the scenario says. It gives whether the agent still has the case. */
  async function agentAnswers(): Promise<boolean> {
    for (let decisions = 0; ; decisions++) {
      const startedAt = performance.now();
      const { status, usage } = await stage.settled(caseId);
      run.seconds += (performance.now() - startedAt) / 1_000;
      budget.add(usage.dollars - run.dollars);
      run.dollars = usage.dollars;
      const cards = scenario.staff
        ? (await stage.api<Page<Approval>>("GET", `/v1/approvals?caseId=${caseId}`)).items
        : [];
      const card = cards.find(({ kind }) => kind === "approval");
      if (!card || decisions === MAX_DECISIONS) return status !== "handed_off" && status !== "closed";
      await stage.api("POST", `/v1/approvals/${card.id}`, { decision: scenario.staff });
    }
  }

  async function take(step: Scenario["script"][number]): Promise<boolean> {
    if (budget.isSpent) throw new OverBudget();
    if (typeof step === "string") return (await write(step)) && agentAnswers();
    if ("rule" in step) await stage.api("POST", `${path}/rules`, { ...step.rule, scope: "case" });
    else if ("update" in step) await stage.api("POST", `${path}/updates`, step.update);
    else {
      const { outcome, reason } = await stage.api<{ outcome: string; reason?: string }>(
        "POST",
        `${path}/compact`,
      );
      if (outcome === "failed") throw new Error(`The script's compaction failed. ${reason}`);
    }
    return agentAnswers();
  }

  async function converse(): Promise<void> {
    const isSilent = !players && !scenario.script.some((step) => typeof step === "string");
    const steps = [
      ...scenario.rules.map((rule) => ({ rule })),
      ...scenario.script,
      ...(isSilent ? [scenario.goal] : []),
    ];
    for (const step of steps) if (!(await take(step))) return;
    for (let messages = 0; players; messages++) {
      const lines = await conversation();
      const code = scenario.goal.includes(CODE) && (await sentCode());
      const goal = scenario.goal.replaceAll(CODE, code || "(none has come yet)");
      const message = await nextMessage(players, caseId, { ...scenario, goal }, lines);
      if (message === undefined && lines.length === 0)
        throw new Error("The model that plays the customer wrote nothing.");
      if (message === undefined) return;
      if (messages === MAX_MESSAGES)
        return void run.problems.push(`The customer was still writing after ${MAX_MESSAGES} messages.`);
      if (!(await take(message))) return;
    }
  }

  try {
    const { customerId, metadata } = scenario;
    const opened: Logged = {
      type: "case.opened",
      format: LOG_FORMAT,
      caseId,
      customerId,
      metadata,
      seq: 1,
      at: Date.now(),
    };
    await stage.open(
      { caseId, events: [opened], notes: [], rules: [], files: [] },
      directorOf(scenario, evaluation.runsWrites),
    );
    await converse();
    const events = await stage.eventsOf(caseId);
    run.calls = events.filter(({ type }) => type === "model.replied" || type === "model.spent").length;
    const breakdown = breakdownIn(events) ?? whyUntried(evaluation.trial, events);
    if (breakdown) throw new Error(breakdown);
    const writers = tools.filter(({ effect }) => effect === "write").map(({ name }) => name);
    run.problems.push(...problemsIn(events, scenario, writers));
    if (players && scenario.says.length > 0)
      run.problems.push(...(await judgeWords(players, caseId, scenario.says, await conversation())));
    return { ...run, outcome: run.problems.length > 0 ? "failed" : "passed" };
  } catch (error) {
    return error instanceof OverBudget ? run : { ...run, outcome: "broken", problems: [messageOf(error)] };
  }
}

/** Reads, owners, guards and facts run for real. A write is only recorded, and answered as the scenario says or with a bare yes. */
function directorOf({ results }: Scenario, runsWrites: boolean): Director {
  return ({ tool, effect, hook, input }) => {
    if (hook !== "run") return { run: true };
    const given = results.find((result) => result.tool === tool && holds(input, result.input));
    if (given) return { value: given.result };
    return effect === "write" && !runsWrites ? { value: { ok: true } } : { run: true };
  };
}
