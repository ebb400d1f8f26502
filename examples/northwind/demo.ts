// Plays the driving case against the real Workers and the scripted model, and prints what the API measured.
import { parseArgs, styleText } from "node:util";
import { startDesk } from "caseboard/testing";
import { type Beat, type CaseEvent, playDrivingCase } from "./driving-case.ts";
import { eventsOf, milestonesOf, type Step, totalsOf } from "./milestones.ts";

const TOKENS_A_CELL = 500;
const BAR_CELLS = 36;
const KINDS = [
  { kind: "instructions", label: "instructions", cell: "░", colour: "gray" },
  { kind: "toolSchemas", label: "tool schemas", cell: "▒", colour: "blue" },
  { kind: "rules", label: "rules", cell: "!", colour: "red" },
  { kind: "brief", label: "brief", cell: "≡", colour: "magenta" },
  { kind: "conversation", label: "conversation", cell: "▓", colour: "green" },
  { kind: "toolResults", label: "tool results", cell: "█", colour: "yellow" },
  { kind: "articles", label: "articles", cell: "¶", colour: "cyan" },
] as const;

const figure = (tokens: number): string => Math.round(tokens).toLocaleString("en-US");

function stepLine({ step, byKind, windowTokens, unmanagedTokens, content }: Step): string {
  // Rounded up, so that a rule of fifty tokens still shows.
  const parts = KINDS.map((each) => ({
    ...each,
    cells: Math.ceil((byKind[each.kind] ?? 0) / TOKENS_A_CELL),
  }));
  const bar = parts.map(({ colour, cell, cells }) => styleText(colour, cell.repeat(cells))).join("");
  const padding = " ".repeat(Math.max(0, BAR_CELLS - parts.reduce((sum, { cells }) => sum + cells, 0)));
  const calls = [...new Set(content.flatMap(({ name }) => name ?? []))].join(", ");
  const unmanaged = styleText("dim", figure(unmanagedTokens).padStart(9));
  return `${String(step).padStart(4)} ${bar}${padding} ${figure(windowTokens).padStart(7)} ${unmanaged}  ${calls || "reply"}`;
}

let proposed = "";

function eventLine(event: CaseEvent): string | undefined {
  proposed = eventsOf([event], "reply.proposed")[0]?.text ?? proposed;
  const [rejected] = eventsOf([event], "reply.rejected");
  if (rejected)
    return styleText(
      "red",
      `     The model wrote: "${proposed}"\n     It is never sent. The check says: ${rejected.problem}`,
    );
  const [step] = eventsOf([event], "model.replied");
  if (step) return stepLine(step);
  const [epoch] = eventsOf([event], "epoch.started");
  const cleared = Object.keys(epoch?.stubs ?? {}).length;
  if (epoch?.compaction) return aside("A brief replaces the older history.");
  if (cleared > 0) return aside(`${cleared} old results are cleared to their refs.`);
  if (event.outcome === "refused")
    return styleText("red", `     ${event.tool} is refused by the rule. It never runs.`);
  return event.type === "rules.released"
    ? aside("The address is verified, which releases the rule.")
    : undefined;
}

function aside(text: string): string {
  return styleText("cyan", `     ${text}`);
}

function show(beat: Beat): void {
  if (beat.type === "narrated") console.log(aside(beat.text));
  if (beat.type === "said")
    console.log(`${beat.by === "agent" ? "" : "\n"}${styleText("bold", `${beat.by}:`)} ${beat.text}`);
  const line = beat.type === "logged" && eventLine(beat.event);
  if (line) console.log(line);
}

const { values } = parseArgs({ options: { control: { type: "boolean" } } });
console.log("Starting Northwind. The model is scripted, and tokens and dollars are the simulator's count.\n");
const desk = await startDesk();
try {
  console.log(KINDS.map(({ colour, cell, label }) => `${styleText(colour, cell)} ${label}`).join("  "));
  console.log(`step ${`the window, ${TOKENS_A_CELL} tokens a cell`.padEnd(BAR_CELLS)}  tokens unmanaged`);
  const hold = values.control ? "comment" : "plain words";
  const played = await playDrivingCase({
    url: desk.url,
    token: await desk.supervisorToken("Sam"),
    hold,
    onBeat: show,
  });

  const { usage } = await desk.ok<{ usage: { dollars: number } }>("GET", `/v1/cases/${played.caseId}`);
  const { steps, peak, sent } = totalsOf(played);
  console.log(`\n${steps} steps, $${usage.dollars.toFixed(3)}. Unmanaged figures are estimates.`);
  console.log(`Largest window: ${figure(peak.managed)} tokens (unmanaged, ${figure(peak.unmanaged)}).`);
  console.log(
    `Sent over all steps: ${figure(sent.managed)} tokens (unmanaged, ${figure(sent.unmanaged)}).\n`,
  );

  const milestones = milestonesOf(played);
  if (values.control) console.log("This is the control. With no rule the refund goes through, so it fails.");
  for (const { happened, label } of milestones) {
    console.log(`${happened ? styleText("green", "yes") : styleText("red", "NO ")} ${label}`);
  }
  if (!milestones.every(({ happened }) => happened)) process.exitCode = 1;
} finally {
  await desk.stop();
}
