import { describe, expect, it } from "vitest";
import { lastResults } from "../../src/kit/simulator/index.ts";
import { assistant, call, filler, marked, open, result, text, tool, user } from "./api.ts";

const found = (source: string, more = {}) => ({
  type: "search_result",
  source,
  title: `About ${source}`,
  content: [text("Thirty days."), text("Keep the receipt.")],
  citations: { enabled: true },
  ...more,
});
const answered = (...content: object[]) => ({
  tools: [tool("get_order")],
  messages: [user(found("index"), "Can I return it?"), assistant(call("t1")), user(result("t1", content))],
});

describe("search results", () => {
  it("are cited by their place in the whole request, streamed or not", async () => {
    const { create, stream, prompts } = open({
      model: () => ({ text: "You have thirty days.", cites: ["returns"] }),
      thinking: false,
    });
    const body = answered(found("shipping"), found("returns"));
    const whole = await create(body);
    expect(whole.content[0].citations).toEqual([
      {
        type: "search_result_location",
        source: "returns",
        title: "About returns",
        cited_text: "Thirty days.Keep the receipt.",
        search_result_index: 2,
        start_block_index: 0,
        end_block_index: 2,
      },
    ]);
    expect((await stream(body)).content).toMatchObject(whole.content);
    expect(lastResults(prompts[0])[0].output).toContain("returns\nAbout returns\nThirty days.");
  });

  it("cannot be cited by a script unless they were sent", async () => {
    const { create } = open({ model: () => ({ text: "Ninety days.", cites: ["returns"] }) });
    await expect(create(answered(found("shipping")))).rejects.toThrow("no such result");
  });

  it.each([
    ["text beside one in a tool result", answered(found("a"), text("And more.")), "all must be"],
    ["citations on only some", answered(found("a", { citations: undefined })), "or on none"],
    ["no content", answered(found("a", { content: [] })), "content"],
    ["a blank paragraph", answered(found("a", { content: [text(" ")] })), "non-whitespace"],
    ["one from the assistant", { messages: [user("Hi"), assistant(found("a")), user("Hm")] }, "permitted"],
    [
      "an output format",
      {
        ...answered(found("a")),
        output_config: {
          format: { type: "json_schema", schema: { type: "object", additionalProperties: false } },
        },
      },
      "combined with citations",
    ],
  ])("reject %s", async (_, body, words) => {
    const response = await open().post(body);
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(words)]);
  });

  it("lose the cache when they turn citations on, and not after that", async () => {
    const { create } = open({ thinking: false });
    const read = async (...more: object[]) => {
      const messages = [user(text(filler(3_000), marked()), ...more)];
      return (await create({ messages })).usage.cache_read_input_tokens;
    };
    await read();
    expect(await read(found("a"))).toBe(0);
    expect(await read(found("a"), found("b"))).toBeGreaterThan(3_000);
  });
});
