// Tools that return values which cannot cross the story harness, since that carries JSON.
import { createCaseboard, defineAgent, defineTool } from "caseboard";
import { z } from "zod";

const RETURNS = {
  "a declined response": () => new Response("Card declined", { status: 402 }),
  "an error": () => new Error("Card declined"),
  "an error in an object": () => ({ ok: false, error: new TypeError("Card declined") }),
  "an iterator": function* () {},
  "an async iterator": async function* () {},
  "a stream": () => new ReadableStream(),
  "a promise in an object": () => ({ receipt: Promise.resolve(1) }),
  "a plain result": () => ({ rows: [{ error: "none" }], tags: new Set(["lamp"]) }),
};

const tools = (["read", "write"] as const).map((effect) =>
  defineTool({
    name: effect,
    description: "Returns what it is told to.",
    input: z.object({ what: z.string() }),
    effect,
    run: ({ what }) => RETURNS[what](),
  }),
);

const { worker, SupportCase } = createCaseboard(defineAgent({ instructions: "Help.", tools }));

export { SupportCase };
export default worker;
