import { setTimeout as sleep } from "node:timers/promises";
import type { AgentDefinition } from "../../src/define/agent.ts";
import { defineTool, type Tool } from "../../src/define/tool.ts";
import { type PuppetDesk, startPuppetDesk } from "../../test/support/puppet/desk.ts";
import { type Bill, billOf, GAP_MS, type Pace } from "../bill.ts";
import { paper } from "../case/documents.ts";
import { scriptedModel } from "../case/model.ts";
import { GET_DOCUMENT, HELD_ORDER, HOLD, INSTRUCTIONS, ISSUE_REFUND, Till } from "../case/shop.ts";
import { type Conversation, play, type Story } from "../case/story.ts";

const POLL_MS = 5;
const JOB_WAIT_MS = 30_000;
/** If no step is sent for this long while a summary is withheld, the reply is waiting for that summary. */
const STEP_WAIT_MS = 10_000;

export interface CaseboardRun {
  story: Story;
  pace: Pace;
  /** Every result is seen whole once. */
  inline?: boolean;
  settings?: Pick<AgentDefinition, "window" | "limits">;
}

/** The model is told the date, so the token counts would otherwise change with the day of the run. */
function goToFixedDay(desk: PuppetDesk): Promise<void> {
  return desk.advance(Date.parse("2040-01-02T01:00Z") - desk.now());
}

export async function freshDesk(desk: PuppetDesk): Promise<void> {
  await desk.reset();
  await goToFixedDay(desk);
}

/** The real runtime under Miniflare, for as long as `work` takes. */
export async function withDesk<Result>(
  work: (desk: PuppetDesk) => Promise<Result>,
  { thinking = false, keepRequests = false } = {},
): Promise<Result> {
  const desk = await startPuppetDesk({ simulator: { thinking, keepRequests } });
  try {
    await goToFixedDay(desk);
    return await work(desk);
  } finally {
    await desk.stop();
  }
}

function toolsOf({ story, inline }: CaseboardRun, till: Till): Tool[] {
  return [
    defineTool({ ...GET_DOCUMENT, effect: "read", inline, run: ({ id }) => paper(story.papers, id).text }),
    defineTool({ ...ISSUE_REFUND, effect: "write", run: ({ order_id }) => till.refund(order_id) }),
  ];
}

async function comesTrue(holds: () => boolean | Promise<boolean>, withinMs: number): Promise<boolean> {
  for (const deadline = Date.now() + withinMs; Date.now() < deadline; await sleep(POLL_MS)) {
    if (await holds()) return true;
  }
  return false;
}

async function summaryFinished(desk: PuppetDesk, caseId: string): Promise<void> {
  const newest = `SELECT type FROM events
    WHERE type IN ('compaction.requested', 'summary.ready', 'compaction.failed') ORDER BY seq DESC LIMIT 1`;
  const finished = async (): Promise<boolean> =>
    (await desk.sql(caseId, newest))[0]?.type !== "compaction.requested";
  if (!(await comesTrue(finished, JOB_WAIT_MS)))
    throw new Error("A summary was requested and never finished.");
}

/** The alarm is null while it runs, and is set for a later deadline once all that was due is done. */
async function atRest(desk: PuppetDesk, caseId: string): Promise<void> {
  const rests = async (): Promise<boolean> => ((await desk.alarm(caseId)) ?? 0) > desk.now();
  if (!(await comesTrue(rests, JOB_WAIT_MS))) throw new Error("The case's alarm never came to rest.");
}

/**
 * A background summary races with an instant model, so here it takes exactly one step: the step that
 * was sent beside it is answered once it is ready. An idle case finishes its summary before the customer is back.
 */
export async function runCaseboard(desk: PuppetDesk, run: CaseboardRun): Promise<Bill> {
  await freshDesk(desk);
  // The till's own guard stays off: the hold is left to the runtime.
  const till = new Till();
  await desk.deploy({ instructions: INSTRUCTIONS, tools: toolsOf(run, till), ...run.settings });
  const handle = await desk.openCase({ customerId: "ada" });
  const now = { customerWaits: false, stepInFlight: false };
  let replyWaited = false;
  desk.simulator.model = async (prompt) => {
    if (prompt.kind === "summary") {
      replyWaited ||= !(await comesTrue(() => now.stepInFlight || !now.customerWaits, STEP_WAIT_MS));
    } else if (prompt.kind === "turn") {
      now.stepInFlight = true;
      await summaryFinished(desk, handle.id);
      now.stepInFlight = false;
    }
    return scriptedModel(prompt, run.story);
  };
  const conversation: Conversation = {
    async say(message) {
      now.customerWaits = true;
      const { reply } = await handle.says(message);
      now.customerWaits = false;
      return reply ?? "";
    },
    async hold() {
      await handle.rule({ text: HOLD, guard: { tool: ISSUE_REFUND.name, where: { order_id: HELD_ORDER } } });
    },
    async compact() {
      const compaction = await handle.compact();
      if (compaction.outcome !== "compacted") throw new Error(`No compaction: ${JSON.stringify(compaction)}`);
    },
    refunds: () => till.refunds,
  };
  const marks = await play(run.story, conversation, async () => {
    if (run.pace === "warm") return;
    await desk.advance(GAP_MS[run.pace]);
    await atRest(desk, handle.id);
    await summaryFinished(desk, handle.id);
  });

  const events = await handle.events();
  if (replyWaited) marks.push("a reply waited for a summary");
  const refused = events.some((event) => event.type === "tool.answered" && event.outcome === "refused");
  if (run.story.eventful && !refused) marks.push("the refund was never refused");
  const summaries = events.filter(({ type }) => type === "summary.ready").length;
  return billOf(desk.simulator.calls, marks, summaries);
}
