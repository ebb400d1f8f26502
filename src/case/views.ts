import { Rejection } from "../core/errors.ts";
import type { StepOptions } from "../log/content.ts";
import type { CaseState } from "../log/state.ts";
import { render, type Started } from "../window/render.ts";
import { tokensByKind, windowTokens } from "../window/size.ts";
import type { CaseView, WindowView } from "./api.ts";
import { loadMedia } from "./conversation/attachments.ts";
import type { Desk } from "./journal.ts";
import { subjectOf } from "./lifecycle/index-job.ts";
import { setupOf } from "./turn/setup.ts";
import { FIRST_MAX_TOKENS } from "./turn/step.ts";

export function viewOf(state: CaseState): CaseView {
  const { handoff, counts } = state;
  return {
    id: state.caseId,
    status: state.status,
    customerId: state.customerId ?? null,
    subject: subjectOf(state),
    metadata: state.metadata ?? {},
    channel: state.channel ?? null,
    createdAt: state.openedAt,
    updatedAt: state.activeAt,
    lastSeq: state.seq,
    steps: counts.steps,
    compactions: counts.compactions,
    usage: state.usage,
    pendingApprovals: state.approvals.length,
    handoff: handoff ? { reason: handoff.reason, detail: handoff.detail, brief: handoff.brief } : null,
  };
}

/** Requests are not stored. Rendering is pure, so folding the log up to a step gives the request that it sent. */
export async function windowAt(desk: Desk, step: number | undefined): Promise<WindowView> {
  const started = async (state: CaseState): Promise<Started> => ({
    ...state,
    setup: state.setup ?? (await setupOf(desk)),
  });
  const requestOf = async (
    state: Started,
    options: StepOptions,
  ): Promise<Pick<WindowView, "epoch" | "request">> => ({
    epoch: state.epoch,
    request: render(state, options, await loadMedia(desk, state)),
  });
  if (step === undefined) {
    const state = await started(desk.state);
    const tokens = windowTokens(state);
    return {
      step: null,
      tokens,
      byKind: tokensByKind(state, tokens),
      ...(await requestOf(state, { maxTokens: FIRST_MAX_TOKENS })),
    };
  }
  const replied = desk.log.find(`step${step}`);
  if (replied?.type !== "model.replied") throw new Rejection(404, `This case has no step ${step}.`, "at");
  return {
    step,
    tokens: replied.windowTokens,
    byKind: replied.byKind,
    ...(await requestOf(await started(desk.log.stateAt(replied.seq - 1)), replied.options)),
  };
}
