// Anyone can ask for a code to any address, and reads whatever the model passes on. So no answer here depends on
// whether the address is a customer's: one that is not gets a code that nothing matches.

import { z } from "zod";
import { claimId } from "../../core/claim.ts";
import { CODE_DIGITS, codeFor, digitsOf } from "../../core/code.ts";
import { usableCustomerId } from "../../core/customer-id.ts";
import { ToolError } from "../../core/errors.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import { isRehearsal } from "../../core/rehearsal.ts";
import { report, traceOf } from "../../core/report.ts";
import { messageOf } from "../../core/text.ts";
import type { Verify } from "../../define/verify.ts";
import { countCode } from "../../store/codes.ts";
import { defineBuiltIn, done } from "./built-in.ts";

const MINUTES = 10;
const TRIES = 3;
/** Only a customer's address is sent to, so the answer comes after this long whether or not `send` has finished. */
const ANSWER_MS = 1_000;

const SIGNED_IN = "The customer is signed in, and your tools act for them.";
const ASKED = `If that address is on an account, a code is on its way there. You are not told whether it is, so neither confirm nor deny it. \
Ask the customer to type the ${CODE_DIGITS} digits here within ${MINUTES} minutes. Any earlier code has stopped working.`;
const START_AGAIN = "If the customer wants a new code, call send_code.";

export const sendCodeTool = defineBuiltIn({
  name: "send_code",
  description:
    "For a customer who is not signed in: send a sign-in code to the email address or phone number that they say is on their account.",
  input: z.object({
    address: z
      .string()
      .trim()
      .max(254)
      .regex(/^[^\r\n]+$/),
  }),
  traits: { runsAlone: true },
  async run({ address }, { agent, env, db, state, call: { ref }, now, clock, callProject }) {
    if (state.customerId !== undefined) return done(`No code was sent. ${SIGNED_IN}`);
    const { caseId } = state;
    const { find, send } = agent.verify as Verify;
    // Either function may fail for one kind of address and not the other, so only staff hear of a failure.
    let fault: string | undefined;
    const keepFault = (error: unknown): undefined => {
      report("error", "code.unsent", { caseId, ref, ...traceOf(error) });
      fault = messageOf(error);
    };

    const found = usableCustomerId(await callProject((context) => find(address, context)).catch(keepFault));
    const code = await codeFor(env.CASEBOARD_KEY, { caseId, ref, customerId: found });
    // Many rehearsals share an address, and none of them sends anything.
    const count = isRehearsal(caseId)
      ? "counted"
      : await countCode(db, { id: claimId(caseId, ref), address, customerId: found, at: now });
    if (count === "address at limit")
      throw new ToolError(
        "No code was sent, because too many have been asked for at that address. Another can be sent in an hour.",
      );
    const customerId = count === "counted" ? found : undefined;
    if (customerId !== undefined)
      callProject((context) => send({ address, code }, { ...context, customerId })).catch(keepFault);
    await new Promise<void>((resolve) => clock.after(Math.max(0, now + ANSWER_MS - clock.now()), resolve));
    return {
      ...done(ASKED),
      fault: fault?.replaceAll(code, "(the code)"),
      events: [{ type: "code.requested", ref, customerId }],
    };
  },
});

export const checkCodeTool = defineBuiltIn({
  name: "check_code",
  description:
    "Check the code that the customer has typed. If it is right, they are signed in. Never guess one.",
  input: z.object({ code: z.string() }),
  traits: { runsAlone: true, identifies: true },
  async run({ code }, { env, state, now, identify }) {
    if (state.customerId !== undefined) return done(SIGNED_IN);
    const { caseId, code: sent } = state;
    if (!sent) throw new ToolError("No code has been asked for in this case. Call send_code first.");
    if (sent.misses >= TRIES) throw new ToolError(`That code has no tries left. ${START_AGAIN}`);
    if (now >= sent.at + MINUTES * MINUTE_MS) throw new ToolError(`That code has expired. ${START_AGAIN}`);
    const digits = digitsOf(code);
    if (digits.length !== CODE_DIGITS)
      throw new ToolError(`A code has ${CODE_DIGITS} digits. This did not count as a try.`);

    const isRight = digits === (sent.recorded ?? (await codeFor(env.CASEBOARD_KEY, { caseId, ...sent })));
    if (isRight && sent.customerId !== undefined) {
      await identify(sent.customerId);
      return done(`That is the code. ${SIGNED_IN}`);
    }
    const left = TRIES - sent.misses - 1;
    const next = left > 0 ? `Tries left: ${left}.` : `It has no tries left. ${START_AGAIN}`;
    return {
      ...done(`That is not the code, and the customer is not signed in. ${next}`),
      outcome: "failed",
      events: [{ type: "code.missed" }],
    };
  },
});
