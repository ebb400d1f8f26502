// What the earlier writes on a business key mean for a new one.
import type { BusinessKey, Claim, ClaimState } from "../core/claim.ts";
import { REPEAT_MS } from "../core/limits.ts";
import { timeOf } from "../core/text.ts";
import type { Tool } from "../define/tool.ts";
import { labelOf } from "../log/label.ts";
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

export function concernAbout(claim: Claim, write: Write, history: History, timeZone: string): Explained {
  const { id, state, caseId, tool, at, changedAt, decided, isDoubtful } = claim;
  const details = [
    caseId ? `case ${caseId}` : "in a case that has been erased",
    timeOf(state === "denied" ? (changedAt ?? at) : at, timeZone),
    state === "denied" && decided?.by && `by ${decided.by}`,
    tool && tool !== write.tool.name && `with ${tool}, which no longer exists`,
    isDoubtful && "though it may be another, since today's tool cannot read its input",
  ];
  // An erasure could not find the reason in a stranger's log. Their card shows it in its history, which is not stored.
  const why =
    state === "denied" && decided?.reason && isOwn(history, claim) ? ` They said: ${decided.reason}` : "";
  return {
    concern: { kind: "earlier", claimId: id, state },
    reason: `${FOR_STAFF[state]} (${details.filter(Boolean).join(", ")}).${why}`,
  };
}

const LINES = 3;

const FOR_THE_MODEL: Partial<Record<ClaimState, string>> = {
  waiting: "is still waiting for approval",
  denied: "was denied by a person",
  running: "was already sent",
  done: "was already done",
  unknown: "may or may not have happened",
};

/** The customer's own claims that bear on a write. The model must not learn of an anonymous stranger's case. */
export interface Past {
  /** Those on its key. */
  earlier: Claim[];
  /** The tool's other writes since the last of them was done, which may have undone it. */
  later: Claim[];
}

export function pastOf(onKey: Claim[], history: History): Past {
  const earlier = onKey.filter((claim) => isOwn(history, claim));
  const last = earlier.findLast(({ state }) => state === "done");
  const later = history.claims.filter(
    (claim) =>
      claim.state === "done" && claim.tool === last?.tool && claim.at > last.at && isOwn(history, claim),
  );
  return { earlier, later: later.sort((a, b) => a.at - b.at) };
}

export function pastLines({ earlier, later }: Past, timeZone: string): string[] {
  const line = (which: string, { at, tool, values }: Claim, fate: string | undefined): string => {
    const what = tool && values ? labelOf({ tool, input: values.input }) : "the same call";
    return `${which} call, of ${timeOf(at, timeZone)}, ${fate}: ${what}`;
  };
  const lastDone = [...earlier, ...later].findLast(({ state }) => state === "done");
  const fateOf = (claim: Claim): string | undefined =>
    claim.state === "done" && claim !== lastDone ? "was done at the time" : FOR_THE_MODEL[claim.state];
  return [
    ...earlier.slice(-LINES).map((claim) => line("An earlier", claim, fateOf(claim))),
    ...later.slice(-LINES).map((claim) => line("A later", claim, "was done after it")),
  ];
}
