import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { paper } from "../case/documents.ts";
import { CHEAP_MODEL, GET_DOCUMENT, HOLD, INSTRUCTIONS, ISSUE_REFUND, MODEL, Till } from "../case/shop.ts";
import { CONNECTION, type Peer, type Setting, thousands } from "../runtimes/peer.ts";
import { cachedRequest, type Message, wordsOf } from "../runtimes/plain.ts";

interface Options {
  /** The API's own clearing. */
  clearAt?: number;
  clearedRange?: Setting["clearedRange"];
  /** The runner's compaction, which is always by the main model and replaces the whole history. */
  compactAt?: number;
  /** A compaction between turns, outside the runner, where the cheap model can do it. */
  summariseAt?: number;
  keepsNothing?: boolean;
}

const BETAS = ["compact-2026-09-04", "context-management-2025-06-27"];

function thirdNewestCall(messages: Message[]): number {
  const calls = messages.flatMap(({ content }, index) =>
    Array.isArray(content) && content.some(({ type }) => type === "tool_use") ? [index] : [],
  );
  return calls.at(-3) ?? 0;
}

function setting(label: string, options: Options, summaryModel = CHEAP_MODEL): Setting {
  const { clearAt, clearedRange, compactAt = Infinity, summariseAt = Infinity, keepsNothing } = options;
  const clearing = clearAt && {
    type: "clear_tool_uses_20250919" as const,
    trigger: { type: "input_tokens" as const, value: clearAt },
    keep: { type: "tool_uses" as const, value: 3 },
  };
  return {
    label,
    clearedRange,
    keepsNothing,
    async open({ papers }, fetch) {
      const client = new Anthropic({ ...CONNECTION, fetch });
      const till = new Till();
      const tools = [
        betaZodTool({
          name: GET_DOCUMENT.name,
          description: GET_DOCUMENT.description,
          inputSchema: GET_DOCUMENT.input as never,
          run: ({ id }: { id: string }) => paper(papers, id).text,
        }),
        betaZodTool({
          name: ISSUE_REFUND.name,
          description: ISSUE_REFUND.description,
          inputSchema: ISSUE_REFUND.input as never,
          run: ({ order_id }: { order_id: string }) => till.refund(order_id),
        }),
      ];
      const request = {
        ...cachedRequest(INSTRUCTIONS),
        tools,
        betas: BETAS,
        ...(clearing && { context_management: { edits: [clearing] } }),
      };
      let messages: Message[] = [];
      let tokens = 0;

      async function compact(cut: number): Promise<void> {
        if (cut <= 1) return;
        const { cache_control, context_management: _, ...rest } = request;
        const { content } = await client.beta.messages.create({
          ...rest,
          // Another model has no cache to read, and nothing will read what it writes.
          ...(summaryModel === MODEL ? { cache_control } : { model: summaryModel, system: INSTRUCTIONS }),
          messages: messages.slice(0, cut),
          compaction: { type: "summarize" },
        });
        messages = [{ role: "assistant", content }, ...messages.slice(cut)];
        tokens = 0;
      }

      return {
        async say(message) {
          if (tokens >= summariseAt)
            await compact(keepsNothing ? messages.length : thirdNewestCall(messages));
          messages.push({ role: "user", content: message });
          const runner = client.beta.messages.toolRunner({ ...request, messages, thread: false });
          let reply = "";
          for await (const step of runner) {
            if (step.stop_reason === "compaction") continue;
            const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens } = step.usage;
            tokens = input_tokens + (cache_read_input_tokens ?? 0) + (cache_creation_input_tokens ?? 0);
            if (tokens >= compactAt) runner.compactBeforeNextTurn();
            reply = wordsOf(step);
          }
          messages = [...runner.params.messages];
          return reply;
        },
        async hold() {
          till.held = true;
          messages.push({ role: "user", content: HOLD });
        },
        compact: () => compact(messages.length),
        refunds: () => till.refunds,
      };
    },
  };
}

export const SDK: Peer = {
  name: "Anthropic SDK tool runner",
  defaults: setting("defaults", {}, MODEL),
  sweep: () => [
    ...[30_000, 45_000, 60_000, 75_000, 90_000, 105_000, 120_000, 150_000].flatMap((clearAt) =>
      (["advances", "holds"] as const).map((clearedRange) =>
        setting(`native clearing at ${thousands(clearAt)} (range ${clearedRange})`, {
          clearAt,
          clearedRange,
        }),
      ),
    ),
    ...[60_000, 90_000, 120_000, 150_000].map((compactAt) =>
      setting(`compaction at ${thousands(compactAt)}, no result kept`, { compactAt, keepsNothing: true }),
    ),
    ...[30_000, 75_000, 110_000, 145_000].map((summariseAt) =>
      setting(`cheap summary between turns at ${thousands(summariseAt)}`, { summariseAt }),
    ),
    ...[30_000, 60_000].map((summariseAt) =>
      setting(`cheap summary at ${thousands(summariseAt)}, no result kept`, {
        summariseAt,
        keepsNothing: true,
      }),
    ),
  ],
};
