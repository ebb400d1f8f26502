import { usableCustomerId } from "../../core/customer-id.ts";
import { Rejection } from "../../core/errors.ts";
import { MAX_NAME_CHARS } from "../../core/limits.ts";
import { report, traceOf } from "../../core/report.ts";
import { adopt } from "../../store/cases.ts";
import type { Engine } from "../engine.ts";

/** Ties the case to a customer, once. */
export async function identify({ platform, journal, rules }: Engine, given: unknown): Promise<void> {
  const { caseId, customerId: known } = journal.state;
  const customerId = usableCustomerId(given);
  if (customerId === undefined)
    throw new Rejection(
      422,
      `A customer's id must be a string of 1 to ${MAX_NAME_CHARS} characters.`,
      "customerId",
    );
  if (known === customerId) return;
  if (known !== undefined)
    throw new Rejection(409, "This case already belongs to another customer.", "customerId");
  journal.commit([{ type: "customer.identified", customerId }]);
  rules.invalidate();
  // The index job does this too, and retries. Doing it now means that the next call already finds it done.
  await adopt(platform.db, caseId, customerId).catch((error: unknown) =>
    report("warn", "adoption.delayed", { caseId, ...traceOf(error) }),
  );
}
