// A shop that uses each feature and each interface, for the `features` workload.
import { z } from "zod";
import { createCaseboard, defineAgent, defineTool, email } from "../../src/index.ts";
import { paper } from "../case/documents.ts";
import { INSTRUCTIONS, ISSUE_REFUND } from "../case/shop.ts";

const exports = new Map<number, string>();

const { worker, SupportCase } = createCaseboard(
  defineAgent({
    instructions: INSTRUCTIONS,
    knowledge: true,
    tools: [
      defineTool({
        name: "get_export",
        description: "The customer's shipments.",
        input: z.object({ chars: z.int() }),
        effect: "read",
        run({ chars }) {
          if (!exports.has(chars))
            exports.set(chars, paper({ seed: 4_242, shapes: ["shipments"], chars }, "D-1000").text);
          return exports.get(chars);
        },
      }),
      defineTool({ ...ISSUE_REFUND, effect: "write", run: () => "Refunded." }),
    ],
    async prefetch({ text, read }) {
      const [, chars] = text.match(/^Export (\d+)/) ?? [];
      if (chars) await read("get_export", { chars: Number(chars) });
    },
    channels: (env) => [
      email({
        from: "support@shop.example",
        binding: {
          async send(mail: object) {
            const { MAIL_URL } = env as { MAIL_URL: string };
            await fetch(MAIL_URL, { method: "POST", body: JSON.stringify(mail) });
            return { messageId: `<${crypto.randomUUID()}@shop.example>` };
          },
        } as SendEmail,
      }),
    ],
  }),
);

export { SupportCase };
export default worker;
