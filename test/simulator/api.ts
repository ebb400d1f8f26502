import Anthropic from "@anthropic-ai/sdk";
import { createSimulator, type SimulatorOptions } from "../../src/kit/simulator/index.ts";

// biome-ignore lint/suspicious/noExplicitAny: these tests send what the types forbid.
export type Loose = any;

export const text = (words: string, more = {}) => ({ type: "text", text: words, ...more });
export const user = (...content: Loose[]) => ({ role: "user", content: content.map(block) });
export const assistant = (...content: Loose[]) => ({ role: "assistant", content: content.map(block) });
export const system = (...content: Loose[]) => ({ role: "system", content: content.map(block) });
export const call = (id: string, name = "get_order", input = {}) => ({ type: "tool_use", id, name, input });
export const result = (id: string, content: Loose = "ok", more = {}) => ({
  type: "tool_result",
  tool_use_id: id,
  content,
  ...more,
});
export const tool = (name: string, more = {}) => ({ name, input_schema: { type: "object" }, ...more });
export const reference = (name: string) => ({ type: "tool_reference", tool_name: name });
export const marked = (ttl?: string) => ({ cache_control: { type: "ephemeral", ttl } });
export const filler = (tokens: number) => "lamp ".repeat(tokens / 2);

function block(item: Loose) {
  return typeof item === "string" ? text(item) : item;
}

const defaults = { model: "claude-sonnet-5-5", max_tokens: 4000, messages: [user("Where is my order?")] };

/** A simulator with a clock moved by hand, reached through the real SDK or with a bare request. */
export function open(options: Partial<SimulatorOptions> = {}) {
  const clock = { ms: 0 };
  const prompts: Loose[] = [];
  const simulator = createSimulator({
    ...options,
    now: () => clock.ms,
    model: (prompt) => {
      prompts.push(prompt);
      return options.model ? options.model(prompt) : "On its way.";
    },
  });
  const fetch = (url: Loose, init: Loose) => simulator.fetch(new Request(url, init));
  const { messages } = new Anthropic({ apiKey: "test", fetch, maxRetries: 0 }).beta;
  return {
    simulator,
    clock,
    prompts,
    create: (body: Loose = {}, more = {}): Promise<Loose> => messages.create({ ...defaults, ...body }, more),
    stream: (body: Loose = {}, more = {}): Promise<Loose> =>
      messages.stream({ ...defaults, ...body }, more).finalMessage(),
    count: (body: Loose): Promise<Loose> => messages.countTokens({ model: defaults.model, ...body }),
    post: ({ betas = [], ...body }: Loose, headers = {}) =>
      fetch("http://simulator/v1/messages", {
        method: "POST",
        headers: {
          "x-api-key": "k",
          "anthropic-version": "2026-10-21",
          "anthropic-beta": betas.join(),
          ...headers,
        },
        body: JSON.stringify({ ...defaults, ...body }),
      }),
  };
}
