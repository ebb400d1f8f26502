// Plays each labelled reply through the runtime, with a scripted agent, to get the exact request that checks it.

import { createHash } from "node:crypto";
import { byKind, type CaseHandle, call } from "caseboard/testing";
import { canonical } from "../../../src/core/json.ts";
import { defineTool, ToolError } from "../../../src/define/tool.ts";
import type { ModelRequest } from "../../../src/log/content.ts";
import { type PuppetDesk, startPuppetDesk } from "../../support/puppet/desk.ts";
import { CASES, type LabelledCase, type Move } from "./cases.ts";

const MORNING = Date.parse("2027-03-02T10:00:00Z");

export interface Labelled {
  /** It says nothing of the label, so the order of ids is a shuffle. */
  id: string;
  caseName: string;
  reply: string;
  isSound: boolean;
}

export interface Question extends Labelled {
  request: ModelRequest;
}

export const LABELLED: Labelled[] = CASES.flatMap(({ name: caseName, sound, unsound }) =>
  [...sound, ...unsound].map((reply) => ({
    id: createHash("sha256").update(`${caseName}\n${reply}`).digest("hex").slice(0, 5),
    caseName,
    reply,
    isSound: sound.includes(reply),
  })),
);

function toolsOf({ business, log }: LabelledCase) {
  const calls = log.filter((move) => "call" in move);
  const ofEffect = (effect: "read" | "write", descriptions: Record<string, string>) =>
    Object.entries(descriptions).map(([name, description]) =>
      defineTool({
        name,
        description,
        effect,
        input: { type: "object" },
        run(input) {
          const made = calls.find((each) => each.call === name && canonical(each.input) === canonical(input));
          if (made?.error) throw new ToolError(made.error);
          return made?.result;
        },
      }),
    );
  return [...ofEffect("read", business.reads), ...ofEffect("write", business.writes)];
}

/** Does what people and the shop do. The agent's moves are in its script. */
async function act(customer: CaseHandle, move: Move): Promise<void> {
  if ("customer" in move) await customer.sends(move.customer);
  else if ("rule" in move) await customer.rule(move.rule);
  else if ("update" in move) await customer.update({ text: move.update });
  else if ("summary" in move) await customer.compact();
  else if ("colleague" in move) await customer.staffSays(move.colleague).then(() => customer.resume());
  else if ("decide" in move)
    await customer.decide((await customer.approvals())[0].id, move.decide, { reason: move.reason });
  await customer.settled();
}

async function requestFor(desk: PuppetDesk, labelled: LabelledCase, reply: string): Promise<ModelRequest> {
  const { log, handOffFor } = labelled;
  await desk.advance(MORNING - desk.now());
  const customer = await desk.openCase({ customerId: crypto.randomUUID() });
  const steps = log.flatMap((move) =>
    "call" in move ? [call(move.call, move.input)] : "agent" in move ? [move.agent] : [],
  );
  customer.script(...steps, handOffFor ? call("hand_off", { reason: handOffFor, message: reply }) : reply);
  for (const move of log) if (!("call" in move || "agent" in move)) await act(customer, move);
  const { request } =
    desk.simulator.calls.findLast(({ kind, caseId }) => kind === "check" && caseId === customer.id) ?? {};
  if (!request || JSON.parse(request.messages.at(-1).content).reply !== reply)
    throw new Error(`This reply in "${labelled.name}" did not reach the checker: ${reply}`);
  const { stream: _, ...sent } = request;
  return sent as ModelRequest;
}

export async function questions(): Promise<Question[]> {
  const desk = await startPuppetDesk();
  const found: Question[] = [];
  try {
    for (const labelled of CASES) {
      const { name, business, log } = labelled;
      const { instructions, articles } = business;
      const window = { compact: { keepTokens: 0 } };
      await desk.deploy({ instructions, tools: toolsOf(labelled), knowledge: articles && true, window });
      for (const [id, article] of Object.entries(articles ?? {}))
        await desk.ok("PUT", `/v1/articles/${id}`, article);
      desk.simulator.model = byKind({ summary: log.find((move) => "summary" in move)?.summary ?? "" });
      for (const each of LABELLED.filter(({ caseName }) => caseName === name))
        found.push({ ...each, request: await requestFor(desk, labelled, each.reply) });
    }
  } finally {
    await desk.stop();
  }
  return found.sort((a, b) => a.id.localeCompare(b.id));
}
