import { z } from "@hono/zod-openapi";
import { currentCase } from "../../services/chats.ts";
import { mint } from "../auth.ts";
import { id } from "../fields.ts";
import { CUSTOMER_TOKEN_MS } from "../limits.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";

export const chatRoutes = [
  route({
    method: "post",
    path: "/v1/chats",
    access: "service",
    summary: "Get a customer's current chat, and a token for it",
    description:
      "It gives the case in which something was last said, even if that is closed. What the customer sends to a " +
      "closed case goes to a new one, which the same token opens.",
    // A `mode` or `metadata` that was ignored would be worse than one that is refused.
    body: z.strictObject({ customerId: id }),
    example: { customerId: "ada" },
    returns: shapes.token.extend({ caseId: z.string() }),
    async handle({ env, runtime, body }) {
      const caseId = await currentCase(env, body.customerId);
      return {
        caseId,
        ...(await mint(env, { role: "customer", caseId }, runtime.clock.now(), CUSTOMER_TOKEN_MS)),
      };
    },
  }),
];
