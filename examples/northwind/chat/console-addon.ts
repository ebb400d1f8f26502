// Northwind's buttons in the console.
import { createClient } from "caseboard/client";
import type { AddonAction, AddonControls } from "../../../console/addon.ts";
import { type Beat, playDrivingCase } from "../driving-case.ts";
import { milestonesOf } from "../milestones.ts";

/** Long enough to read a line. Someone who has asked for less motion gets the whole case at once. */
const LINE_MS = matchMedia("(prefers-reduced-motion)").matches ? 0 : 1_500;
const SPEAKERS = { customer: "Customer", agent: "Agent", supervisor: "Supervisor" };

async function play({ token, signal, showBoard, narrate }: AddonControls): Promise<void> {
  async function onBeat(beat: Beat): Promise<void> {
    if (beat.type === "opened") showBoard(beat.caseId);
    if (beat.type !== "said" && beat.type !== "narrated") return;
    narrate(beat.type === "said" ? `${SPEAKERS[beat.by]}: ${beat.text}` : beat.text);
    await new Promise((resolve) => setTimeout(resolve, LINE_MS));
  }
  const milestones = milestonesOf(await playDrivingCase({ url: location.origin, token, signal, onBeat }));
  const missed = milestones.filter(({ happened }) => !happened);
  if (missed.length > 0)
    throw new Error(`The case ended without: ${missed.map(({ label }) => label).join("; ")}.`);
  const told = milestones.filter(({ name }) => ["summary", "refusal", "release"].includes(name));
  narrate(`The end: ${told.map(({ label }) => label).join("; ")}. The shop's ledger has one refund.`);
}

async function chat(route: string, { token }: AddonControls): Promise<void> {
  // Its answer sets the cookie by which the shop knows this browser.
  await createClient({ token }).request("POST", route);
  const link = "/northwind/";
  // Beside the console, unless the browser blocks a new tab.
  if (!open(link)) location.assign(link);
}

export default [
  { label: "Play the driving case", scriptedOnly: true, run: play },
  { label: "Chat as a customer", run: (controls) => chat("/demo/chats", controls) },
  { label: "Chat as a visitor", run: (controls) => chat("/demo/visits", controls) },
] satisfies AddonAction[];
