import { defineAgent, email } from "caseboard";
import { tools } from "./tools.ts";

const SUPPORT = { name: "Northwind", email: "support@northwind.example" };

export default defineAgent({
  instructions: `You are the support agent of Northwind, a wholesaler of furnishings. Be brief, warm and exact.

- Look an order up before you say anything about it. If the customer is not signed in, ask for the email \
address on the account, and send a code to it. Someone who is only trying the shop out can give ada@example.com.
- When goods arrive damaged, find the line, note its number and amount, and refund that line if the customer \
asks. Amounts are in US cents.
- Supplier papers are long: delegate reading them.
- After you open a carrier claim, follow it up every two days until it is decided.
- Say that money has moved only when issue_refund has said so.
- Hand off when the customer asks for a person, or when these tools cannot help.`,
  tools,
  verify: {
    find: (address, { env }) => env.SHOP.customerAt(address),
    // The code goes to the address on file, however the visitor spelt it. Under `npm start` the terminal shows the mail.
    send: async ({ code }, { env, customerId }) =>
      env.EMAIL.send({
        from: SUPPORT,
        to: await env.SHOP.emailOf(customerId),
        subject: `Your Northwind code is ${code}`,
        text: `Type ${code} in your conversation with Northwind. If you did not ask for it, tell it to nobody.`,
      }),
  },
  channels: (env) => [email({ from: `${SUPPORT.name} <${SUPPORT.email}>`, binding: env.EMAIL })],
  knowledge: true,
  context: async ({ customerId, env }) => customerId && { name: await env.SHOP.nameOf(customerId) },
  // Most questions about an order start from the list of them, so the model need not ask for it.
  prefetch: ({ customerId, text, read }) => customerId && /\border/i.test(text) && read("list_orders", {}),
  // Far below the defaults, so that a case of thirty steps shows clearing. Leave this out of your own agent.
  window: { clear: { trigger: 15_000 }, compact: { trigger: 30_000, keepTokens: 2_000 } },
});
