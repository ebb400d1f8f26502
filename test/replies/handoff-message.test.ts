import { expect, it, vi } from "vitest";
import { lineFor } from "../../src/case/messages/lines.ts";
import { DEFAULT_LINES, defineAgent } from "../../src/define/agent.ts";
import { BLANK } from "../../src/log/state.ts";

function lineFrom(line, setting = "handoffMessage", hours?) {
  const agent = defineAgent({ instructions: "Help.", [setting]: line });
  const platform = { agent: () => agent, clock: { now: () => Date.parse("2040-01-01T23:00Z") } };
  const state = { ...BLANK, metadata: { locale: "de" }, lastHeard: "Hallo?" };
  return lineFor({ platform, journal: { state }, rules: { hours } }, setting, { reason: "step_limit" });
}

it("tells a handoffMessage function the reason, the case, the customer's words and the time", () => {
  const line = ({ reason, metadata, lastCustomerMessage, now }) =>
    `${reason} ${metadata.locale} ${lastCustomerMessage} ${now.getUTCHours()}`;
  expect(lineFrom(line)).toBe("step_limit de Hallo? 23");
});

it.each(Object.keys(DEFAULT_LINES))("tells a %s function when a person is next in", (setting) => {
  const line = ({ opensAt }) => opensAt?.toISOString() ?? "Now.";
  const hours = { timeZone: "Europe/Berlin", week: { tue: ["09:00-17:00"] } };
  expect([lineFrom(line, setting, hours), lineFrom(line, setting)]).toEqual([
    "2040-01-03T08:00:00.000Z",
    "Now.",
  ]);
});

it.each([
  ["throws", () => JSON.parse("{")],
  ["gives nothing", () => " "],
  ["is async", async () => "Later."],
])("hands off with the default line, and logs an error, if the function %s", (_, line) => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  expect(lineFrom(line)).toBe(DEFAULT_LINES.handoffMessage);
  expect(JSON.stringify(logged.mock.calls)).toContain("handoff_message.failed");
  logged.mockRestore();
});
