// One tiny request of each kind that the desk makes of its models, built by the code that builds the real ones.

import { checkRequest, readVerdict } from "../case/replies/model-check.ts";
import { setupFor } from "../case/turn/setup.ts";
import { strategyOf } from "../case/window/strategy.ts";
import type { Env } from "../core/env.ts";
import type { Runtime } from "../define/runtime.ts";
import { type CallKind, type ModelRequest, textOf } from "../log/content.ts";
import { BLANK, type CaseState } from "../log/state.ts";
import { factsAbout } from "../model/catalogue.ts";
import type { ModelReply } from "../model/client.ts";
import { modelOf } from "../model/connection.ts";
import { jsonIn } from "../model/helper.ts";
import { sendSubagent } from "../subagent/remote.ts";
import { loadToolbox } from "../tools/toolbox.ts";
import { render } from "../window/render.ts";

export interface Probe {
  name: string;
  /** What to do if it throws. */
  advice: string;
  /** Cases are answered without it. */
  isOptional?: true;
  /** What `/health` can stop calling failing once this has passed. */
  proves?: string;
  /** It gives the mistakes that it can name, each with what to do. */
  run(signal: AbortSignal): Promise<string[] | undefined>;
}

/** What the probes call themselves wherever a case's id is needed. */
export const CASE_ID = "caseboard-doctor";

/** Most probes ask only whether the request is accepted, so their answers may be cut off. */
const MAX_TOKENS = 64;
const SUBAGENT_MS = 45_000;
const GREETING = "This is a test of the connection. Say hello, and call no tool.";
const GREETED: CaseState = {
  ...BLANK,
  window: [{ kind: "input", seq: 1, at: 0, parts: [{ type: "text", text: GREETING }], quoted: [] }],
};
const YES_OR_NO = {
  type: "object",
  properties: { ok: { type: "boolean" } },
  required: ["ok"],
  additionalProperties: false,
};

const REFUSED =
  "It was refused. If the reason names a tool, mend its schema. If it names a feature, turn that off in the agent's models.";

export function modelProbes({ agent: current, clock }: Runtime, env: Env): Probe[] {
  const agent = current();
  const { model, fallbackModel = model, helperModel, models } = agent;
  const send = modelOf(current, env);
  const ask = (kind: CallKind, request: ModelRequest, signal: AbortSignal): Promise<ModelReply> =>
    send(request, { kind, caseId: CASE_ID, signal });
  const plain: ModelRequest = {
    model: helperModel,
    max_tokens: MAX_TOKENS,
    messages: [{ role: "user", content: GREETING }],
  };

  const turn = (name: string): Probe => ({
    name: `A turn on ${name}`,
    advice: REFUSED,
    proves: name,
    async run(signal) {
      const setup = await setupFor(agent, await loadToolbox(agent, env, clock), name);
      const state = { ...GREETED, setup };
      const edits = strategyOf(agent, setup).edits(state);
      const announcement = setup.systemMessages ? "No rule is in force." : undefined;
      await ask("turn", render(state, { maxTokens: MAX_TOKENS, edits, announcement }, new Map()), signal);
    },
  });
  const check: Probe = {
    name: `A reply's check on ${helperModel}`,
    advice:
      "It gave no verdict, so the main model would check every reply. Choose a helperModel that answers in JSON.",
    proves: helperModel,
    async run(signal) {
      const evidence = {
        state: GREETED,
        instructions: "Greet the customer.",
        tools: [],
        media: new Map(),
        rules: [],
        secrets: [],
        unfound: [],
      };
      const request = checkRequest(
        "Hello.",
        evidence,
        helperModel,
        factsAbout(helperModel, models).adaptiveThinking,
      );
      readVerdict(jsonIn(textOf((await ask("check", request, signal)).content)));
    },
  };
  // A rule's proposal is a request of the same plain form.
  const summary: Probe = {
    name: `A summary on ${helperModel}`,
    advice: REFUSED,
    run: async (signal) => void (await ask("summary", plain, signal)),
  };
  const structured: Probe = {
    name: `Structured output on ${helperModel}`,
    advice:
      "Cases do without it, but `caseboard eval` cannot play a customer. Turn it on at your cloud, or choose another helperModel.",
    isOptional: true,
    run: async (signal) =>
      void (await ask(
        "check",
        { ...plain, output_config: { format: { type: "json_schema", schema: YES_OR_NO } } },
        signal,
      )),
  };
  const subagent: Probe = {
    name: `A subagent on ${helperModel}`,
    advice:
      "Mend any other problem with this model first. Then check that SUBAGENT names the subagent's Worker, and deploy both.",
    async run() {
      const assignment = {
        caseId: CASE_ID,
        task: GREETING,
        refs: [],
        rules: [],
        model: helperModel,
        models,
        tools: [],
        deadlineMs: SUBAGENT_MS,
      };
      let answers = 0;
      const { stopped } = await sendSubagent(agent, env, send, assignment, {
        mayCall: async () => answers === 0,
        spent: async () => void answers++,
        callTool: async () => ({ ref: "", text: "There is nothing to read.", isError: true }),
      });
      if (answers === 0) throw new Error(stopped);
    },
  };
  return [
    ...[...new Set([model, fallbackModel])].map(turn),
    check,
    summary,
    structured,
    ...(env.SUBAGENT ? [subagent] : []),
  ];
}
