import { expect } from "vitest";
import { z } from "zod";
import type { ToolContext } from "../../src/define/tool.ts";
import { type CaseHandle, defineTool, type PuppetDesk } from "../support/desk.ts";

export { DAY_MS, MINUTE_MS } from "../../src/core/limits.ts";

export function tool(name: string, run: (input: never, context: ToolContext) => unknown, more = {}) {
  return defineTool({
    name,
    description: name,
    input: z.looseObject({}),
    effect: "read",
    run: run as never,
    ...more,
  });
}

/** A PNG as far as its dimensions, padded to a size. */
export function photo(bytes = 100): Uint8Array {
  const header = Buffer.from("89504e470d0a1a0a0000000d4948445200000100000001000802000000", "hex");
  return Buffer.concat([header], bytes);
}

export async function talks(customer: CaseHandle, turns: number): Promise<void> {
  for (let turn = 1; turn <= turns; turn++)
    await customer.says(`And another thing. ${"It is late. ".repeat(40)}`);
}

export async function repliesTo(customer: CaseHandle): Promise<string[]> {
  return (await customer.messages()).filter(({ author }) => author === "agent").map(({ text }) => text);
}

/** Waits until no job is running or waiting to be tried again. */
export function rests(desk: PuppetDesk, { id }: { id: string }): Promise<void> {
  return expect.poll(() => desk.sql(id, "SELECT name FROM jobs")).toEqual([]);
}

/** Waits until the Worker starts a matching operation. Call `desk.meter()` before whatever causes it. */
export function reaches(desk: PuppetDesk, operation: RegExp): Promise<void> {
  return expect
    .poll(async () => (await desk.meter()).operations.some(({ what }) => operation.test(what)))
    .toBe(true);
}

/** What a tool returns in order to give the Worker these bytes. */
export function asBytes(bytes: Uint8Array, as?: "blob" | "buffer") {
  return { puppetBytes: Buffer.from(bytes).toString("base64"), as };
}
