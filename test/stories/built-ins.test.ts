import { expect, it } from "vitest";
import { z } from "zod";
import { call, defineTool, useDesk } from "../support/desk.ts";
import { echo, lastSent } from "./shop.ts";

const desk = useDesk();

it("neither offers, mentions nor runs a built-in tool that is switched off", async () => {
  await desk.deploy({ builtIns: { recall: false } });
  const ada = await desk.openCase();
  desk.script(() => {
    expect(lastSent(desk)).not.toContain("recall");
    return call("recall", { search: "lamp" });
  }, echo);
  expect((await ada.says("Hello.")).reply).toMatch(/no tool called recall/);
});

it("lets a project's own tool take a built-in's name", async () => {
  const own = { name: "hand_off", description: "Pass the parcel on.", input: z.object({}) };
  await desk.deploy({ tools: [defineTool({ ...own, effect: "write", run: () => "Passed on." })] });
  const ada = await desk.openCase();
  desk.script(call("hand_off", {}), echo);
  expect(await ada.says("Hello.")).toEqual({ status: "waiting", reply: "Passed on." });
});

it("logs a reply as proposed before it is sent", async () => {
  await desk.deploy({});
  const ada = await desk.openCase();
  desk.script("Hello, Ada.");
  await ada.says("Hello.");
  const said = (await ada.events()).filter(({ text }) => text === "Hello, Ada.");
  expect(said.map(({ type }) => type)).toEqual(["reply.proposed", "message.created"]);
});

it("lets an out-of-office mail go unanswered, and answers the next message", async () => {
  await desk.deploy({});
  const ada = await desk.openCase();
  desk.script(call("no_reply", { reason: "An autoresponder." }), "Welcome back.");
  expect(await ada.says("I am out of the office until Monday.")).toEqual({ status: "waiting", reply: null });
  expect(await ada.says("I am back.")).toEqual({ status: "waiting", reply: "Welcome back." });
});

it("answers a message that arrives while the model decides on silence", async () => {
  await desk.deploy({});
  const ada = await desk.openCase();
  desk.script(async () => {
    await ada.sends("Oh, and where is my lamp?");
    return call("no_reply", { reason: "A bare thanks." });
  }, "It is on the van.");
  expect((await ada.says("Thanks.")).reply).toBe("It is on the van.");
});
