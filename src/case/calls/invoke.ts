import { claimId } from "../../core/claim.ts";
import { usableCustomerId } from "../../core/customer-id.ts";
import { Rejection } from "../../core/errors.ts";
import { report, traceOf } from "../../core/report.ts";
import { messageOf } from "../../core/text.ts";
import { Timeout, within } from "../../core/within.ts";
import { type GuardVerdict, isToolError, type Tool, type ToolContext, ToolError } from "../../define/tool.ts";
import type { Answer } from "../../log/events.ts";
import type { Call } from "../../log/state.ts";
import type { Engine } from "../engine.ts";
import { identify } from "../messages/identity.ts";
import type { ToolHook } from "../platform.ts";
import { unusedId } from "../restored.ts";
import { saying } from "./answers.ts";

// Calling a project's own code, which may throw, hang or ignore its signal.

/** A call is given up when the agent loses the case, unless a person approved it. */
export function signalFor({ journal }: Engine, call: Call): AbortSignal {
  return call.approved ? journal.erasureSignal : journal.agentSignal;
}

export function contextFor(engine: Engine, call: Call, signal: AbortSignal): ToolContext {
  const { platform, journal } = engine;
  const { caseId, metadata = {} } = journal.state;
  return {
    env: platform.env as ToolContext["env"],
    caseId,
    get customerId() {
      return journal.state.customerId;
    },
    // A copy, or a tool that changed it would change the state behind the log's back.
    metadata: structuredClone(metadata),
    idempotencyKey: unusedId(engine.journal, claimId(caseId, call.ref)),
    signal,
    async identify(customerId) {
      // A call that was given up on must not decide whose case this is.
      signal.throwIfAborted();
      await identify(engine, customerId).catch((error: unknown) => {
        throw error instanceof Rejection && !call.started ? new ToolError(error.message) : error;
      });
    },
  };
}

/** Calls one of a tool's functions, within the call budget and the tool's time limit. */
export async function invoke(
  engine: Engine,
  call: Call,
  tool: Tool,
  hook: ToolHook,
  parsed: unknown,
  signal: AbortSignal,
): Promise<unknown> {
  const { platform, budget } = engine;
  await budget.admit();
  return within(platform.clock, tool.timeoutMs, signal, (own) =>
    platform.runTool(tool, hook, parsed, contextFor(engine, call, own), call.input),
  );
}

const ANONYMOUS = "The customer is not signed in, and this tool acts only for a customer who is.";
const NOT_THEIRS =
  "What this call names could not be found on this customer's account. It may be mistyped, or the look-up may have failed.";

/**
 * Why the tool may not act for this case's customer, if it may not. A look-up often throws for a thing that does not
 * exist, so a throw gets the same words as someone else's thing.
 */
async function notTheOwner(
  engine: Engine,
  call: Call,
  tool: Tool,
  parsed: unknown,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { caseId, customerId } = engine.journal.state;
  if (customerId === undefined)
    return engine.platform.agent().verify ? `${ANONYMOUS} They can sign in with a code.` : ANONYMOUS;
  const owner = await invoke(engine, call, tool, "owner", parsed, signal).catch((error: unknown) => {
    if (error instanceof Timeout || signal.aborted) throw error;
    report("warn", "owner.threw", { caseId, ref: call.ref, ...traceOf(error) });
  });
  return usableCustomerId(owner) === customerId ? undefined : NOT_THEIRS;
}

/**
 * Asks the tool's owner and then its guard. Every call passes here first: a read, a write, an approved call and a
 * subagent's. Anything but a plain "allow" or "ask" denies, so a guard that forgets to answer fails closed.
 */
export async function consultToolGuard(
  engine: Engine,
  call: Call,
  tool: Tool,
  parsed: unknown,
  signal: AbortSignal,
): Promise<Required<GuardVerdict>> {
  const objection = tool.owner && (await notTheOwner(engine, call, tool, parsed, signal));
  if (objection) return { decision: "deny", reason: objection };
  if (!tool.guard) return { decision: "allow", reason: "" };
  const verdict = (await invoke(engine, call, tool, "guard", parsed, signal)) as GuardVerdict | undefined;
  const decision = verdict?.decision === "allow" || verdict?.decision === "ask" ? verdict.decision : "deny";
  return { decision, reason: String(verdict?.reason ?? "The tool's guard did not allow it.") };
}

export function refusal(reason: string): Answer {
  return saying(
    "refused",
    `Refused: ${reason}\nNothing was done. Do not tell the customer that it was. Call again only once the reason is met, and look for no way round it.`,
  );
}

/** For a throw from which nothing can have followed. Only a ToolError's words reach the model: others may hold secrets. */
export function failure({ journal }: Engine, call: Call, error: unknown): Answer {
  if (isToolError(error)) return saying("failed", error.message);
  report("warn", "tool.threw", { caseId: journal.state.caseId, ref: call.ref, ...traceOf(error) });
  const what = error instanceof Timeout ? "timed out" : "failed";
  return { ...saying("failed", `${call.tool} ${what}. Nothing was done.`), fault: messageOf(error) };
}
