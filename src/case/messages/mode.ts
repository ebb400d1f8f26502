import { report, traceOf } from "../../core/report.ts";
import { clip } from "../../core/text.ts";
import { within } from "../../core/within.ts";
import type { Mode, OwnMode } from "../../log/mode.ts";
import type { NewCase } from "../api.ts";
import type { Engine } from "../engine.ts";
import { factsOf } from "../facts.ts";

const MODE_MS = 5_000;
const FIRST_WORDS_CHARS = 2_000;

/** The mode that a request or a person has asked for by name. */
export function namedMode({ platform }: Engine, mode: Mode): OwnMode {
  return { mode, is: platform.agent().mode === "draft" ? "exception" : undefined };
}

/** The mode of a case that is about to open. If the project's function fails, a person sees everything first. */
export async function modeFor(engine: Engine, opening: NewCase): Promise<OwnMode> {
  const { platform, journal } = engine;
  const { mode } = platform.agent();
  if (opening.mode) return namedMode(engine, opening.mode);
  if (typeof mode === "string") return { mode };
  const text = opening.message?.author === "customer" ? opening.message.text : undefined;
  const is = text === undefined ? "provisional" : undefined;
  const facts = {
    ...factsOf(opening),
    subject: opening.subject ?? "",
    text: clip(text ?? "", FIRST_WORDS_CHARS),
  };
  try {
    const chosen = await within(platform.clock, MODE_MS, journal.erasureSignal, () => mode(facts));
    if (chosen === "live" || chosen === "draft") return { mode: chosen, is };
    throw new TypeError('mode must return "live" or "draft".');
  } catch (error) {
    report("error", "mode.failed", { caseId: opening.caseId, ...traceOf(error) });
    return { mode: "draft", is };
  }
}

/** A chat opens before its customer writes, so the project's function chooses again when the first words come. */
export async function chooseModeAgain(engine: Engine, news: Partial<NewCase>): Promise<void> {
  const { platform, journal, rules } = engine;
  const { caseId, customerId = news.customerId, subject, metadata, channel } = journal.state;
  const isWaiting = (): boolean => journal.state.ownMode.is === "provisional" && !journal.state.opening;
  const { message } = news;
  if (!isWaiting() || message?.author !== "customer" || typeof platform.agent().mode === "string") return;
  const known = { caseId, customerId, subject: news.subject ?? subject, metadata, channel, message };
  const { mode } = await modeFor(engine, known);
  // The message may yet be refused, so the choice stays open until one is stored.
  if (isWaiting()) rules.followDesk({ mode, is: "provisional" });
}
