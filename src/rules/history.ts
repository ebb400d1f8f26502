// What the earlier writes on a business key mean for a new one.
import type { BusinessKey, Claim, ClaimState } from "../core/claim.ts";
import { REPEAT_MS } from "../core/limits.ts";
import { clip, timeOf } from "../core/text.ts";
import type { Tool } from "../define/tool.ts";
import type { Explained } from "./judge.ts";
import type { Write } from "./matching.ts";
import type { History } from "./totals.ts";
import { isOwn } from "./totals.ts";

/** The claims on this business key, oldest first. `tools` is all that this deployment has. */
export function claimsOn({ key, subject }: BusinessKey, history: History, tools: Tool[]): Claim[] {
  return history.claims
    .filter((claim) => {
      const isRelated =
        isOwn(history, claim) || (claim.isShared && (!history.customerId || !claim.customerId));
      if (!isRelated || claim.key === key) return isRelated;
      if (claim.tool === null || tools.some(({ name }) => name === claim.tool)) return false;
      // Its tool is gone, so this may be the same action under a new name. The fields may be new too, and so a
      // write that nobody has settled holds all of its customer's writes.
      return claim.subject === subject || (isUnsettled(claim) && isOwn(history, claim));
    })
    .sort((a, b) => a.at - b.at);
}

export const isUnsettled = ({ state }: Pick<Claim, "state">): boolean =>
  state === "running" || state === "unknown";

/** Whether a claim on its key keeps a write from running without a person. */
export function obstructs({ state, at, changedAt }: Claim, mayRepeat: boolean, now: number): boolean {
  if (state === "done") return !mayRepeat && now - (changedAt ?? at) < REPEAT_MS;
  if (state === "running") return !mayRepeat;
  return state === "waiting" || state === "denied" || state === "unknown";
}

const FOR_STAFF: Partial<Record<ClaimState, string>> = {
  waiting: "This write is already waiting for approval",
  denied: "A person denied the same write",
  running: "The same write was already made, or is being made",
  done: "The same write was already made",
  unknown: "The same write was already tried, and nobody has settled whether it happened",
};

export function concernAbout(
  { id, state, caseId, tool, at, changedAt, decided }: Claim,
  write: Write,
  timeZone: string,
): Explained {
  const details = [
    caseId ? `case ${caseId}` : "in a case that has been erased",
    timeOf(state === "denied" ? (changedAt ?? at) : at, timeZone),
    state === "denied" && decided?.by && `by ${decided.by}`,
    tool && tool !== write.tool.name && `with ${tool}, which no longer exists`,
  ];
  const why = state === "denied" && decided?.reason ? ` They said: ${decided.reason}` : "";
  return {
    concern: { kind: "earlier", claimId: id, state },
    reason: `${FOR_STAFF[state]} (${details.filter(Boolean).join(", ")}).${why}`,
  };
}

const FOR_THE_MODEL: Partial<Record<ClaimState, string>> = {
  waiting: "is still waiting for approval",
  denied: "was denied by a person",
  running: "was already sent",
  done: "was already done",
  unknown: "may or may not have happened",
};

/** Pass only the customer's own claims: the model must not learn of an anonymous stranger's case. */
export function earlierLine({ state, at, tool, values }: Claim, timeZone: string): string {
  const what = tool && values ? clip(`${tool} ${JSON.stringify(values.input)}`, 200) : "the same call";
  return `An earlier call, of ${timeOf(at, timeZone)}, ${FOR_THE_MODEL[state]}: ${what}`;
}
