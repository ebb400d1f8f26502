import type { CaseFacts } from "../define/hooks.ts";
import type { CaseState } from "../log/state.ts";

/** What a project's hooks are told about a case. It is a copy, so that a hook cannot change the state. */
export function factsOf({
  caseId,
  customerId,
  metadata = {},
  channel,
}: Pick<CaseState, "caseId" | "customerId" | "metadata" | "channel">): CaseFacts {
  return structuredClone({ caseId, customerId, metadata, channel });
}
