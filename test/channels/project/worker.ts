import { type Channel, createCaseboard, defineAgent } from "caseboard";
import { z } from "zod";

const text = z.object({
  id: z.string(),
  from: z.string(),
  body: z.string(),
  isClaimed: z.boolean().optional(),
});

/** A text-message gateway, written against the public API alone. */
function sms(url: string): Channel {
  return {
    name: "sms",
    retryStatus: 503,
    verify: (_body, headers) => headers.get("x-gateway-key") === "hush",
    read: (payload) =>
      z
        .array(text)
        .parse(payload)
        .map(({ id, from, body, isClaimed }) => ({
          type: isClaimed ? "taken" : "customer",
          id,
          conversationId: from,
          contact: { id: from },
          text: body,
        })),
    async customer({ id }, { signal }) {
      const response = await fetch(`${url}/customers/${encodeURIComponent(id)}`, { signal });
      if (response.status === 404) return null;
      if (!response.ok) throw new Error("The shop is down.");
      return response.text();
    },
    send: async ({ type, text }, { conversationId, signal }) =>
      type === "note"
        ? new Response()
        : fetch(`${url}/texts`, {
            method: "POST",
            body: JSON.stringify({ to: conversationId, text }),
            signal,
          }),
  };
}

const { worker, SupportCase } = createCaseboard(
  defineAgent({
    instructions: "You are a support agent.",
    channels: (env) => [sms(Reflect.get(env, "GATEWAY_URL"))],
  }),
);

export { SupportCase };
export default worker;
