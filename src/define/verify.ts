import { z } from "zod";
import { hook, type ToolContext, type Whose } from "./tool.ts";

/** Only the right code identifies a customer, so these functions are not given `identify`. */
export type VerifyContext = Omit<ToolContext, "identify">;

/** Lets an anonymous visitor prove who they are, with a code that is sent to the address on their account. */
export interface Verify {
  /** Whose email address or phone number this is. */
  find: (address: string, context: VerifyContext) => Whose;
  /** Called only for a customer's address. The context's `customerId` is the one that `find` gave. */
  send: (
    message: { address: string; code: string },
    context: VerifyContext & { customerId: string },
  ) => unknown;
}

export const verify = z.strictObject({ find: hook<Verify["find"]>(), send: hook<Verify["send"]>() });
