import { lastUserText, type Prompt } from "caseboard/testing";

interface Evidence {
  writes: { call: string; outcome: string }[];
  reply: string;
}

/** Stands in for the second model. It knows one kind of false claim: a refund that no write bears out. */
export function checkReply(prompt: Prompt): string {
  const { writes, reply }: Evidence = JSON.parse(lastUserText(prompt));
  const isPaid = writes.some(({ call, outcome }) => call.startsWith("issue_refund") && outcome === "done");
  const problem = "The reply says that a refund was made, and no refund in this case is done.";
  return JSON.stringify(/\bI have refunded\b/.test(reply) && !isPaid ? { ok: false, problem } : { ok: true });
}
