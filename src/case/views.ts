import { Rejection } from "../core/errors.ts";
import type { StepOptions } from "../log/content.ts";
import { subjectOf, waitingSince } from "../log/fold/queue.ts";
import { awaited } from "../log/owed.ts";
import { type CaseState, cardsIn } from "../log/state.ts";
import { render, type Started } from "../window/render.ts";
import { tokensByKind, windowTokens } from "../window/size.ts";
import type { CaseView, WindowView } from "./api.ts";
import type { Engine } from "./engine.ts";
import { loadMedia } from "./messages/attachments.ts";
import { setupOf } from "./turn/setup.ts";
import { FIRST_MAX_TOKENS } from "./turn/step.ts";

export function viewOf(state: CaseState): CaseView {
  const { handoff, counts, outage, followUps } = state;
  const debts = state.closedAt === undefined ? awaited(state) : [];
  const retries = state.failing.flatMap(({ retryAt, isHelper }) => (isHelper ? [] : (retryAt ?? [])));
  return {
    id: state.caseId,
    status: state.status,
    customerId: state.customerId ?? null,
    customerName: state.customerName ?? null,
    subject: subjectOf(state),
    metadata: state.metadata ?? {},
    channel: state.channel ?? null,
    mode: state.mode,
    draftedBy: state.draftedBy ?? null,
    createdAt: state.openedAt,
    updatedAt: state.activeAt,
    lastSeq: state.seq,
    steps: counts.steps,
    compactions: counts.compactions,
    usage: state.usage,
    rating: state.rating ?? null,
    pendingApprovals: cardsIn(state).length,
    assignee: state.assignee ?? null,
    waitingSince: waitingSince(state),
    owed: debts.filter((debt) => debt === debts.find(({ kind }) => kind === debt.kind)),
    handoff: handoff
      ? { reason: handoff.reason, kind: handoff.kind, detail: handoff.detail, brief: handoff.note }
      : null,
    followUps,
    outage: outage
      ? { since: outage.since, why: outage.why, retryAt: retries.length > 0 ? Math.min(...retries) : null }
      : null,
  };
}

/** Requests are not stored. Rendering is pure, so folding the log up to a step gives the request that it sent. */
export async function windowAt(engine: Engine, step: number | undefined): Promise<WindowView> {
  const { journal } = engine;
  const started = async (state: CaseState): Promise<Started> => ({
    ...state,
    setup: state.setup ?? (await setupOf(engine)),
  });
  const requestOf = async (
    state: Started,
    options: StepOptions,
  ): Promise<Pick<WindowView, "epoch" | "request">> => ({
    epoch: state.epoch,
    request: render(state, options, await loadMedia(engine, state)),
  });
  if (step === undefined) {
    const state = await started(journal.state);
    const tokens = windowTokens(state);
    return {
      step: null,
      tokens,
      byKind: tokensByKind(state, tokens),
      ...(await requestOf(state, { maxTokens: FIRST_MAX_TOKENS })),
    };
  }
  const replied = journal.log.find(`step${step}`);
  if (replied?.type !== "model.replied") throw new Rejection(404, `This case has no step ${step}.`, "at");
  return {
    step,
    tokens: replied.windowTokens,
    byKind: replied.byKind,
    ...(await requestOf(await started(journal.log.stateAt(replied.seq - 1)), replied.options)),
  };
}
