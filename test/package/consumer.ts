// Copied into the scaffolded project, whose type check then reads it against the shipped declarations.
import { chatwoot, defineAgent, defineTool } from "caseboard";
import type { createClient } from "caseboard/client";
import { byKind, lastResults, type ScriptedModel } from "caseboard/testing";
import { z } from "zod";

declare module "caseboard" {
  interface ToolEnv {
    SHOP_URL: string;
  }
}

const stock = defineTool({
  name: "stock",
  description: "How many are left.",
  input: z.object({ count: z.number() }),
  effect: "read",
  run(input, { env }) {
    // @ts-expect-error The input has the schema's type, and is not `any`.
    input.count.trim();
    // @ts-expect-error Nor is the environment.
    env.DB.missing();
    return env.SHOP_URL.repeat(input.count);
  },
});

// @ts-expect-error A misspelt setting is caught.
defineAgent({ instructions: "Help.", tools: [stock], window: { inlineToken: 500 } });

// @ts-expect-error A channel needs its settings.
chatwoot({});

export const model: ScriptedModel = byKind({ turn: (prompt) => lastResults(prompt)[0]?.output ?? "Hello." });

export async function statusOf(client: ReturnType<typeof createClient>): Promise<number> {
  // @ts-expect-error The API's shapes arrive whole, so a status is not a number.
  return (await client.case("c1").view()).status;
}

const balance = { description: "A balance.", input: z.object({}), run: async () => ({ cents: 5 }) };
defineTool({ ...balance, name: "a", effect: "read", preview: ({ cents }) => cents.toFixed() });
// @ts-expect-error A preview gets what `run` returns.
defineTool({ ...balance, name: "b", effect: "read", preview: ({ dollars }) => dollars });
// @ts-expect-error Only a write can be idempotent.
defineTool({ ...balance, name: "c", effect: "read", idempotent: true });
defineTool({ ...balance, name: "d", effect: "write", factNames: ["total"], facts: () => ({ total: 1 }) });
// @ts-expect-error A fact's name is one that `facts` returns.
defineTool({ ...balance, name: "e", effect: "write", factNames: ["totl"], facts: () => ({ total: 1 }) });
