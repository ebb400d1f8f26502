// Limits that production enforces and a local run does not.
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { call, lastResults, useDesk } from "../support/desk.ts";
import { inCase, inD1, rowsOf } from "./storage.ts";
import { photo, rests, tool } from "./support.ts";

const desk = useDesk();
const ROW_BYTES = 2_000_000;
/** Three bytes a character, so a limit that counts characters would let it through. */
const megabytes = (count: number) => "荷物が壊れた".repeat(Math.ceil((count * 1e6) / 18));

async function largestRowBytes(caseId: string) {
  const tables = [await rowsOf(inCase(desk, caseId)), await rowsOf(inD1(desk))];
  const rows = tables.flatMap((each) => Object.values(each).flat());
  return Math.max(...rows.map((row) => Buffer.byteLength(Object.values(row).join(""))));
}

describe("no row passes 2 MB", () => {
  it("with a result of 3 MB, even from a tool that asks to stay inline, or in what a tool throws", async () => {
    const fails = () => Promise.reject(new Error(megabytes(3)));
    await desk.deploy({
      tools: [
        tool("export", () => megabytes(3), { inline: true }),
        tool("refund", fails, { effect: "write" }),
      ],
    });
    const ada = await desk.openCase();
    desk.script(call("export"), call("refund"), "A colleague will check.");
    expect((await ada.says("Export it.")).reply).toBe("A colleague will check.");
    expect(await ada.events("tool.answered")).toMatchObject([
      { blob: { bytes: 3_000_006 } },
      { outcome: "unknown" },
    ]);
    expect(await largestRowBytes(ada.id)).toBeLessThan(ROW_BYTES);
  });

  it("with a message of 3 MB, which is refused, or a shorter one that takes 3 MB as JSON", async () => {
    const ada = await desk.openCase();
    const refused = await desk.api("POST", `/v1/cases/${ada.id}/messages`, { text: megabytes(3) });
    expect(refused).toMatchObject({ status: 422, body: { errors: [{ field: "text" }] } });
    expect(await ada.messages()).toEqual([]);

    const text = `My terminal printed this: ${"\u001b".repeat(500_000)}`;
    expect((await ada.says(text)).status).toBe("waiting");
    await desk.crash(ada.id);
    expect((await ada.messages())[0]?.text === text).toBe(true);
    expect(await largestRowBytes(ada.id)).toBeLessThan(ROW_BYTES);
  });

  it("with a reply of 2.5 MB", async () => {
    // No model's max_tokens allows one, so it is put into the stream behind the simulator's back.
    const text = megabytes(2.5);
    const simulate = desk.simulator.fetch.bind(desk.simulator);
    const spy = vi.spyOn(desk.simulator, "fetch").mockImplementation(async (request) => {
      const response = await simulate(request);
      return new Response((await response.text()).replace("§", text), response);
    });
    onTestFinished(() => spy.mockRestore());
    const ada = await desk.openCase();
    desk.script("§");
    await ada.says("Tell me everything.");
    await rests(desk, ada);
    await desk.crash(ada.id);
    expect((await ada.messages()).at(-1)?.text === text).toBe(true);
    expect(await largestRowBytes(ada.id)).toBeLessThan(ROW_BYTES);
  });
});

it("wakes from a snapshot, and does not load 3 MB of history", async () => {
  await desk.deploy();
  const ada = await desk.openCase();
  for (let turn = 0; turn < 4; turn++) await ada.says(`Log ${turn}: ${"connection refused ".repeat(42_000)}`);
  await ada.compact();
  await rests(desk, ada);
  expect(
    (await desk.sql<{ chars: number }>(ada.id, "SELECT sum(chars) AS chars FROM events"))[0]?.chars,
  ).toBeGreaterThan(3e6);
  await desk.crash(ada.id);
  await desk.meter();
  await ada.view();
  expect((await desk.meter()).sql.bytesRead).toBeLessThan(100_000);
});

it("never writes one R2 key twice, through retries, repeats and requests that race", async () => {
  await desk.deploy({ tools: [tool("export", () => "line of a ledger\n".repeat(5_000))] });
  const ada = await desk.openCase();
  await desk.meter();
  await desk.fail("r2", { matching: /^put/, times: 1 });
  desk.script(call("export"), call("export"), (prompt) => `${lastResults(prompt)[0]?.isError}`);
  expect((await ada.says("Export it twice.")).reply).toBe("false");

  const headers = { "Idempotency-Key": "double-click" };
  for (const [action, body] of [
    ["attachments", photo()],
    ["handoff", {}],
    ["resume", {}],
    ["close", {}],
  ] as const) {
    const click = () => desk.ok("POST", `/v1/cases/${ada.id}/${action}`, body, { headers });
    await Promise.all([click(), click(), click()]);
  }
  const puts = (await desk.meter()).operations
    .map(({ what }) => what)
    .filter((what) => what.startsWith("r2 put"));
  expect(puts.length).toBeGreaterThanOrEqual(4);
  expect(puts).toEqual([...new Set(puts)]);
});
