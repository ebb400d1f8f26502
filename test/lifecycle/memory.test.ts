// Production gives an isolate 128 MB, and local workerd no limit. Between tasks the inspector reads what is
// in use, buffers included. Within a task it cannot, so V8's own heap is capped, and workerd dies if that is passed.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { WINDOW_MEDIA_BYTES } from "../../src/core/limits.ts";
import { call, gate, lastResults, useDesk } from "../support/desk.ts";
import { asBytes, photo, rests, tool } from "./support.ts";

const ISOLATE_MB = 128;
const HEAP_CAP_MB = 112;
/** What may stay behind once a case is idle. */
const RESIDUE_MB = 8;
const SAMPLE_MS = 10;

vi.stubEnv("MINIFLARE_WORKERD_V8_FLAGS", `--expose-gc --max-old-space-size=${HEAP_CAP_MB}`);
const desk = useDesk({ inspect: true, simulator: { keepRequests: false } });
let inspector: WebSocket;

beforeAll(async () => {
  inspector = new WebSocket(new URL("/core:user:main", await desk.inspectorUrl()));
  await once(inspector, "open");
});
afterAll(() => {
  inspector.close();
  vi.unstubAllEnvs();
});

async function usedMegabytes(): Promise<number> {
  inspector.send(JSON.stringify({ id: 1, method: "Runtime.getHeapUsage" }));
  const [{ data }] = await once(inspector, "message");
  const { usedSize, embedderHeapUsedSize, backingStorageSize } = JSON.parse(data).result;
  return Math.round((usedSize + embedderHeapUsedSize + backingStorageSize) / 2 ** 20);
}

async function liveMegabytes(): Promise<number> {
  // Twice, because buffers are freed only after the collection that finds them dead.
  await desk.collectGarbage();
  await desk.collectGarbage();
  return usedMegabytes();
}

/** Garbage counts, since it shows what the last task held, unless it is all that passes the limit. */
async function peakDuring(work: Promise<unknown>): Promise<number> {
  const finished = work.then(() => true);
  let peak = 0;
  for (let done = false; !done; ) {
    done = await Promise.race([finished, sleep(SAMPLE_MS, false)]);
    const used = await usedMegabytes();
    peak = Math.max(peak, used < ISOLATE_MB ? used : await liveMegabytes());
  }
  return peak;
}

it("offloads, previews, pages, searches, queries and recalls 20 MB", async ({ annotate }) => {
  // One letter outside Latin-1 makes V8 hold all of the text at two bytes a character.
  const rows = Array.from({ length: 204_000 }, (_, line) => ({
    line,
    sku: `SKU-${100_000 + (line % 500)}`,
    state: line === 199_000 ? "разбита" : "delivered",
    note: "Signed for by the customer at home",
  }));
  await desk.deploy({ tools: [tool("export", () => rows)] });
  const ada = await desk.openCase();
  await ada.says("Hello.");
  const idle = await liveMegabytes();

  const peaks: Record<string, number> = {};
  for (const [what, step, shown] of [
    ["offload and preview", call("export"), "разбита"],
    ["page", call("read_result", { ref: "r1", cursor: "19000000" }), "delivered"],
    ["search", call("read_result", { ref: "r1", search: "разбита" }), "199000"],
    ["query", call("read_result", { ref: "r1", query: "[?state!='delivered'].line" }), "[199000]"],
    ["recall", call("recall", { search: "разбита" }), "199000"],
  ] as const) {
    desk.script(step, (prompt) => `${lastResults(prompt)[0]?.output.includes(shown)}`);
    await liveMegabytes();
    peaks[what] = await peakDuring(
      expect(ada.says("Go on."), what).resolves.toMatchObject({ reply: "true" }),
    );
  }
  await rests(desk, ada);
  const after = await liveMegabytes();
  await annotate(`MB: ${JSON.stringify({ idle, ...peaks, after })}`);
  expect((await ada.events("tool.answered"))[0]?.blob?.bytes).toBeGreaterThan(20e6);
  expect(Math.max(...Object.values(peaks))).toBeLessThan(ISOLATE_MB);
  expect(after - idle).toBeLessThan(RESIDUE_MB);
}, 180_000);

it("sends a full media budget", async ({ annotate }) => {
  await desk.deploy();
  const ada = await desk.openCase();
  const idle = await liveMegabytes();
  for (let count = 0; count < 4; count++) {
    await desk.ok("POST", `/v1/cases/${ada.id}/attachments`, photo(WINDOW_MEDIA_BYTES / 4));
  }
  const thinking = gate();
  desk.script(async ({ messages }) => {
    await thinking.wait();
    return `I see ${messages.flatMap(({ content }) => content).filter(({ type }) => type === "image").length}.`;
  });
  await desk.ok("POST", `/v1/cases/${ada.id}/messages`, {
    text: "Вот фото.",
    attachments: ["a1", "a2", "a3", "a4"],
  });
  const sending = await peakDuring(thinking.reached);
  const waiting = await liveMegabytes();
  thinking.open();
  expect((await ada.settled()).reply).toBe("I see 4.");
  await rests(desk, ada);
  const after = await liveMegabytes();
  await annotate(`MB: ${JSON.stringify({ idle, sending, waiting, after })}`);
  expect(waiting - idle).toBeGreaterThan(WINDOW_MEDIA_BYTES / 2 ** 20);
  expect(Math.max(sending, waiting)).toBeLessThan(ISOLATE_MB);
  expect(after - idle).toBeLessThan(RESIDUE_MB);
});

it.for(["a photo", "noise", "noise in a Buffer"])(
  "takes 5 MB of bytes that are %s",
  async (what, { annotate }) => {
    const bytes = what === "a photo" ? photo(5e6) : randomBytes(5e6);
    const result = what.endsWith("Buffer") ? { scan: asBytes(bytes, "buffer") } : asBytes(bytes);
    await desk.deploy({ tools: [tool("scan", () => result)] });
    const ada = await desk.openCase();
    await liveMegabytes();
    desk.script(call("scan"), "Seen.");
    const peak = await peakDuring(expect(ada.says("Look.")).resolves.toMatchObject({ reply: "Seen." }));
    await annotate(`MB: ${peak}`);
    const [{ content }] = await ada.events("tool.answered");
    expect(content[0].text).toMatch(what === "a photo" ? /File r1f1/ : /5000000 bytes is not shown/);
    expect(peak).toBeLessThan(ISOLATE_MB);
  },
);

it.for([
  ["one reply", 1, 16],
  ["four cases at once", 4, 4],
])(
  "takes sixteen results of 5.5 MB in %s",
  async ([, cases, calls], { annotate }) => {
    const rows = Array.from({ length: 2_000 }, (_, line) => ({
      line,
      sku: `SKU-${100_000 + line}`,
      state: line === 7 ? "разбита" : "delivered",
      note: "Signed for by the customer at home. ".repeat(75),
    }));
    await desk.deploy({ tools: [tool("export", () => rows)] });
    const customers = await Promise.all(Array.from({ length: cases }, () => desk.openCase()));
    await liveMegabytes();
    const reply = {
      calls: Array.from({ length: calls }, (_, page) => ({ name: "export", input: { page } })),
    };
    const turns = customers.map(async (customer) => {
      customer.script(reply, "Read.");
      await customer.sends("Export them all.");
      expect((await customer.settled(500)).reply).toBe("Read.");
      return customer.events("tool.answered");
    });
    const peak = await peakDuring(Promise.all(turns));
    await annotate(`MB: ${peak}`);
    expect((await Promise.all(turns)).flat().filter(({ blob }) => blob?.bytes > 5.5e6)).toHaveLength(16);
    expect(peak).toBeLessThan(ISOLATE_MB);
  },
  600_000,
);
