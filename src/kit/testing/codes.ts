import { codeFor } from "../../core/code.ts";

/** The last code that was sent in a case, as the owner of the address reads it. It takes the service key to know it. */
export async function lastCodeIn(
  events: { type: string; ref?: string; customerId?: string }[],
  caseId: string,
  serviceKey: string,
): Promise<string | undefined> {
  const { ref, customerId } =
    events.findLast((event) => event.type === "code.requested" && event.customerId) ?? {};
  return ref && codeFor(serviceKey, { caseId, ref, customerId });
}
