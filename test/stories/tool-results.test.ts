import { describe, expect, it } from "vitest";
import { z } from "zod";
import { defineAgent } from "../../src/define/agent.ts";
import { loadToolbox } from "../../src/tools/toolbox.ts";
import { asBytes, photo, tool } from "../lifecycle/support.ts";
import { call, gate, useDesk } from "../support/desk.ts";
import { listed, manualClock, mcpServer } from "../tools/support.ts";
import { callsOf, echo, lastSent, times } from "./shop.ts";

const desk = useDesk();
const PDF = Buffer.from("%PDF-1.4\n1 0 obj << /Type /Page >> endobj\n%%EOF");
const never = () => new Promise(() => {});
const shown = () =>
  lastSent(desk)
    .match(/"type":"(image|document)"/g)
    ?.map((found) => found.slice(8, -1)) ?? [];

async function returns(value, ...steps) {
  await desk.deploy({ tools: [tool("fetch", () => value)] });
  const ada = await desk.openCase();
  desk.script(call("fetch"), ...steps);
  return { ada, ...(await ada.says("Look.")) };
}

describe("a file that a tool returns", () => {
  it.each([
    ["bytes", asBytes(photo()), ["image"]],
    ["a Blob", asBytes(PDF, "blob"), ["document"]],
    ["fields", { label: asBytes(photo(), "buffer"), invoice: asBytes(PDF) }, ["image", "document"]],
  ])("reaches the model from %s, and staff, but not the customer", async (_, value, types) => {
    const { ada } = await returns(value, "Seen.");
    expect(shown()).toEqual(types);
    const path = `/v1/cases/${ada.id}/attachments/r1f1`;
    expect((await desk.api("GET", path)).status).toBe(200);
    expect((await desk.api("GET", path, undefined, { token: ada.token })).status).toBe(404);
  });

  it.each([
    ["utf8", ""],
    ["utf16le", "\uFEFF"],
  ])("is read as text if it is text in %s", async (encoding, mark) => {
    const csv = "sku,state\nA1,разбита";
    expect((await returns(asBytes(Buffer.from(mark + csv, encoding)), echo)).reply).toBe(csv);
  });

  it("reaches the model from an MCP server", async () => {
    const depot = await mcpServer([listed("proof")]);
    depot.answer = () => ({
      content: [
        { type: "text", text: '{"signed":true}' },
        { type: "image", mimeType: "image/png", data: asBytes(photo()).puppetBytes },
        { type: "resource", resource: { uri: "file:///note.pdf", blob: PDF.toString("base64") } },
      ],
    });
    await desk.deploy({ mcp: [{ name: "depot", url: depot.url, reads: ["proof"] }] });
    const ada = await desk.openCase();
    desk.script(call("depot__proof"), "Seen.");
    await ada.says("Look.");
    expect(shown()).toEqual(["image", "document"]);
    expect(JSON.parse((await ada.events("tool.answered"))[0].content[0].text)).toMatchObject({
      signed: true,
    });
  });

  it("leaves alone when the API names it as unreadable, and the rest of the result stays", async () => {
    const refused = () => {
      const message = "messages.2.content.0.tool_result.content.1.image.source: Could not process image";
      desk.simulator.inject({ status: 400, message });
      return call("fetch");
    };
    await desk.deploy({
      tools: [tool("fetch", () => ({ id: "P-77", a: asBytes(photo(100)), b: asBytes(photo(200)) }))],
    });
    const ada = await desk.openCase();
    desk.script(refused, call("read_result", { ref: "r1f2" }), "Seen.");
    await ada.says("Look.");
    expect(shown()).toEqual(["image", "image"]);
    expect(lastSent(desk)).toMatch(/P-77.*r1f1.{0,10}could not be read/);
  });
});

it("takes out only the photos that the API names, however many they are", async () => {
  await desk.deploy();
  const ada = await desk.openCase();
  for (const size of times(6, (index) => 100 + index))
    await desk.ok("POST", `/v1/cases/${ada.id}/attachments`, photo(size));
  const named = (index) => `messages.0.content.${index}.image.source.base64.data: Could not process image`;
  for (const index of [1, 2, 3, 4, 5]) desk.simulator.inject({ status: 400, message: named(index) });
  desk.script("Seen.");
  await desk.ok("POST", `/v1/cases/${ada.id}/messages`, {
    attachments: times(6, (index) => `a${index + 1}`),
  });
  expect((await ada.settled()).reply).toBe("Seen.");
  expect(shown()).toEqual(["image"]);
  expect(lastSent(desk)).toContain(asBytes(photo(105)).puppetBytes);
});

describe("a project's code that never returns", () => {
  it("is passed over if it is a preview", async () => {
    await desk.deploy({
      tools: [tool("export", () => "row\n".repeat(20_000), { preview: never, timeoutMs: 1_000 })],
    });
    const ada = await desk.openCase();
    desk.script(call("export"), "Read.");
    expect((await ada.says("Go.")).reply).toBe("Read.");
    expect(await ada.events("tool.answered")).toMatchObject([{ outcome: "done", blob: { bytes: 80_000 } }]);
  });

  it("times out if it is a schema's refinement", async () => {
    const clock = manualClock();
    const tools = [tool("check", () => "", { input: z.object({}).refine(never) })];
    const toolbox = await loadToolbox(defineAgent({ instructions: "Help.", tools }), {}, clock);
    const parsing = toolbox.tools[0].parse({});
    clock.advance(30_000);
    await expect(parsing).rejects.toThrow("No answer in 30 s.");
  });
});

it("runs sixteen slow reads side by side, although it starts them in waves", async () => {
  const all = gate();
  let started = 0;
  await desk.deploy({ tools: [tool("track", () => (++started === 16 ? all.open() : all.wait()))] });
  desk.script({ calls: times(16, (parcel) => ({ name: "track", input: { parcel } })) }, "Tracked.");
  const ada = await desk.openCase();
  await ada.says("Go.");
  expect((await ada.events("tool.answered")).map(({ outcome }) => outcome)).toEqual(times(16, () => "done"));
  expect(callsOf(desk, "turn")).toHaveLength(2);
});
