// Asks a second model whether what the agent read bears a reply out.

import { DAY_MS, MINUTE_MS } from "../../core/limits.ts";
import type { SeenRule } from "../../core/rule.ts";
import { articleTextsIn, type ToolSchema, textOf } from "../../log/content.ts";
import { factsAbout } from "../../model/catalogue.ts";
import { ModelFailure } from "../../model/client.ts";
import { type Answered, askHelper, type Candidate } from "../../model/helper.ts";
import { builtInsOf } from "../../tools/built-in/index.ts";
import { mediaIn } from "../../window/clearing.ts";
import { sum } from "../../window/size.ts";
import type { Engine } from "../engine.ts";
import { roomForRequest } from "../memory.ts";
import { tryLoadMedia } from "../messages/attachments.ts";
import { handOff } from "../people/handoff.ts";
import { currentModel, recover, waitOut, watchForDelay } from "../turn/outage.ts";
import { limitReached } from "../turn/spending.ts";
import { staffArticlesSeen } from "./article-words.ts";
import { checkRequest, readVerdict, type Verdict } from "./model-check.ts";
import { rulesEverSeen } from "./provenance.ts";

/** A customer is waiting, and a check takes a second or two. */
const HELPER_MS = 15_000;
/** Nobody is left to ask after the main model, so it may be slow. */
const MAIN_MS = 3 * MINUTE_MS;
/** How many staff-only articles the checker is shown besides those in the window. */
const UNSEEN_ARTICLES = 5;

/** Gives the verdict. If no model gives one, the case is left in an outage. `unfound` are the figures that code could not find. */
export async function askChecker(
  engine: Engine,
  reply: string,
  unfound: string[],
): Promise<Answered<Verdict> | undefined> {
  const { platform, journal, stream } = engine;
  const signal = journal.agentSignal;
  // A case at its limit still has its last reply checked, but it does not pay for tries without end.
  const overspent = journal.state.outage && limitReached(engine);
  if (overspent) return void handOff(engine, "spend_limit", overspent);

  const model = currentModel(engine);
  const sentAt = platform.clock.now();
  const cancelDelay = watchForDelay(engine);
  const result = await ask(engine, reply, unfound, model).finally(cancelDelay);
  if (signal.aborted) return undefined;
  if (result instanceof ModelFailure) {
    stream.drop();
    return void waitOut(engine, model, sentAt, result, "check");
  }
  recover(engine, result.model);
  return result;
}

/**
 * People were called in because no reply could be checked, so it is a check that must succeed before the agent takes
 * the case back. The verdict is not used: by then the reply is old, and the agent writes another.
 */
export async function tryCheckAgain(engine: Engine): Promise<void> {
  const withheld = engine.journal.state.window.findLast((entry) => entry.kind === "reply");
  await askChecker(engine, textOf(withheld?.content ?? []), []);
}

async function ask(
  engine: Engine,
  reply: string,
  unfound: string[],
  mainModel: string,
): Promise<Answered<Verdict> | ModelFailure> {
  const { platform, journal } = engine;
  const { state } = journal;
  const agent = platform.agent();
  const signal = journal.agentSignal;
  const rules = await engine.rules.known();
  const mediaBytes = sum(mediaIn(state.window), ({ attachment }) => attachment.bytes);
  const room = await roomForRequest(engine, mediaBytes, signal);
  try {
    const media = (await tryLoadMedia(engine, state, signal)) ?? new Map();
    const evidence = {
      state,
      instructions: agent.instructions,
      tools: ownTools(engine),
      media,
      rules,
      secrets: secretsOf(engine, rules),
      unfound,
    };
    return await askHelper(
      {
        requestTo: (model) =>
          checkRequest(reply, evidence, model, factsAbout(model, agent.models).adaptiveThinking),
        read: readVerdict,
      },
      {
        send: platform.model,
        clock: platform.clock,
        call: { kind: "check", caseId: state.caseId, signal },
        helper: helperFor(engine, mainModel),
        main: { model: mainModel, withinMs: MAIN_MS },
        onSpent: (usage) => journal.commit([{ type: "model.spent", kind: "check", usage }]),
        onHelperFailure: (model, failure) => recordHelperFailure(engine, model, failure),
      },
    );
  } finally {
    room.leave();
  }
}

/** The helper, unless it is the main model or the API has asked that it be left alone for now. */
function helperFor({ platform, journal }: Engine, mainModel: string): Candidate | undefined {
  const model = platform.agent().helperModel;
  const failure = journal.state.failing.find((each) => each.model === model);
  const isWaiting = (failure?.retryAt ?? 0) > platform.clock.now();
  return model === mainModel || isWaiting ? undefined : { model, withinMs: HELPER_MS };
}

function recordHelperFailure({ platform, journal }: Engine, model: string, failure: ModelFailure): void {
  const { kind, why, message: detail, retryAfterMs = 0 } = failure;
  // A case that is too long for the helper's window is no fault of the helper's.
  if (kind === "too_long") return;
  const retryAt =
    kind === "passing" ? platform.clock.now() + Math.ceil(Math.min(retryAfterMs, DAY_MS)) : null;
  const isWaitAsked = retryAfterMs > 0 || undefined;
  journal.commit([{ type: "helper.failed", model, why, detail, retryAt, isWaitAsked }]);
}

function ownTools({ platform, journal }: Engine): ToolSchema[] {
  const builtIns: string[] = builtInsOf(platform.agent()).map(({ name }) => name);
  return (
    journal.state.setup?.tools.filter(({ name, deferred }) => !deferred && !builtIns.includes(name)) ?? []
  );
}

/** Released rules, private notes, and the staff-only articles that a subagent read or that have left the window. */
function secretsOf(engine: Engine, inForce: SeenRule[]): string[] {
  const { state } = engine.journal;
  const released = rulesEverSeen(state, inForce).slice(inForce.length);
  const inWindow = articleTextsIn(
    state.window.flatMap((entry) => (entry.kind === "result" ? entry.parts : [])),
  );
  const articles = staffArticlesSeen(engine).filter(
    ({ key }) => !inWindow.some((shown) => shown.key === key && shown.audience === "staff"),
  );
  const texts = [...released, ...articles.slice(-UNSEEN_ARTICLES)].map(({ text }) => text);
  return [...new Set([...state.privateNotes, ...texts])];
}
