import type { Accepted } from "./accept.ts";
import { type Entry, isSummary, toolChangesOf } from "./blocks.ts";
import type { PromptCache } from "./cache.ts";
import { type Composed, compose } from "./compose.ts";
import { reject } from "./errors.ts";
import { BETA } from "./parse.ts";
import type { Block, BlockOf } from "./schema.ts";
import { digest } from "./seal.ts";
import { editOf } from "./settings.ts";
import { countTokens } from "./tokens.ts";
import { visibleTools } from "./tools.ts";
import type { Iteration, MessagesResponse, Prompt, ReplyParts, ScriptedModel, Usage } from "./types.ts";
import { messagesOf, type View, viewOf } from "./view.ts";

const MAX_SERVER_TOOL_ROUNDS = 10;
const DEFAULT_COMPACTION_TRIGGER_TOKENS = 150_000;
const DEFAULT_SUMMARY_INSTRUCTIONS =
  "Summarise the conversation so far. The summary will replace it, so keep what is needed to carry on: " +
  "the task, its state, what was learned and the next steps.";

export interface Server {
  model: ScriptedModel;
  cache: PromptCache;
  addThinking: boolean;
  clearedRangeHolds: boolean;
  newId(prefix: string): string;
}

export interface Answer {
  message: MessagesResponse;
  iterations: Iteration[];
  chunkDelayMs: number;
}

type Caller = Pick<Prompt, "kind" | "caseId" | "signal"> & { at: number };
type Stop = Pick<Composed, "stopReason" | "stopSequence">;

/**
 * Answers one request as the server would. It compacts if asked to, then calls the model, and calls it again
 * after each server tool call.
 */
export class Answering {
  readonly #request: Accepted;
  readonly #caller: Caller;
  readonly #content: Block[] = [];
  readonly #iterations: Iteration[] = [];
  readonly #server: Server;
  #history: Entry[];
  #view: View;
  #chunkDelayMs = 0;

  /** Throws a rejection if the prompt does not fit the window. */
  constructor(request: Accepted, caller: Caller, server: Server) {
    this.#request = request;
    this.#caller = caller;
    this.#server = server;
    this.#history = request.entries;
    this.#view = viewOf(request, this.#history, server.clearedRangeHolds);
    const { windowTokens } = request.spec;
    if (this.#view.tokens > windowTokens) {
      reject(`prompt is too long: ${this.#view.tokens} tokens > ${windowTokens} maximum`);
    }
  }

  async run(model: ScriptedModel = this.#server.model): Promise<Answer> {
    const { body, betas, binding } = this.#request;
    const { applied } = this.#view;
    const { stopReason, stopSequence } = body.compaction
      ? await this.#compactOnDemand(model)
      : await this.#converse(model);
    const message: MessagesResponse = {
      id: this.#server.newId("msg"),
      type: "message",
      role: "assistant",
      model: body.model,
      content: this.#content,
      stop_reason: stopReason,
      stop_sequence: stopSequence ?? null,
      stop_details: stopReason === "refusal" ? { type: "refusal", category: null, explanation: null } : null,
      usage: usageOf(this.#iterations),
    };
    if (body.compaction || editOf(body, "compact_20260112")) message.usage.iterations = this.#iterations;
    if (body.context_management) message.context_management = { applied_edits: applied };
    if (betas.has(BETA.blockBinding)) message.input_transformations = binding.dropped;
    return { message, iterations: this.#iterations, chunkDelayMs: this.#chunkDelayMs };
  }

  async #converse(model: ScriptedModel): Promise<Stop> {
    const { body, spec } = this.#request;
    let leftTokens = body.max_tokens;
    for (let round = 1; ; round++) {
      if (await this.#compactAtThreshold(model)) return { stopReason: "compaction" };
      const windowRoom = Math.max(0, spec.windowTokens - this.#view.tokens);
      const roomTokens = Math.min(leftTokens, windowRoom);
      const { reply, usage } = await this.#ask(roomTokens > 0 ? model : () => "", "message", this.#view);
      if (roomTokens === 0) reply.stopReason = "max_tokens";
      const { addThinking, newId } = this.#server;
      const composed = compose(reply, { request: this.#request, addThinking, newId, roomTokens });
      usage.output_tokens = composed.tokens;
      this.#content.push(...composed.blocks);
      if (composed.stopReason === "max_tokens" && windowRoom < leftTokens) {
        return { stopReason: "model_context_window_exceeded" };
      }
      const searched = composed.stopReason === "pause_turn" && !reply.stopReason;
      if (!searched || round === MAX_SERVER_TOOL_ROUNDS) return composed;
      leftTokens -= composed.tokens;
      this.#continueFrom(this.#history, composed.blocks);
    }
  }

  /** True if the response ends here. */
  async #compactAtThreshold(model: ScriptedModel): Promise<boolean> {
    const edit = editOf(this.#request.body, "compact_20260112");
    const triggerTokens = edit?.trigger?.value ?? DEFAULT_COMPACTION_TRIGGER_TOKENS;
    if (!edit || this.#view.tokens <= triggerTokens || isSummary(this.#history.at(-1)?.block)) return false;
    const { summary } = await this.#summarise(model, edit.instructions);
    const block: Block = {
      type: "compaction",
      content: summary,
      encrypted_content: summary && digest(summary),
    };
    this.#content.push(block);
    if (summary === null) return false;
    this.#request.binding.append("assistant", block);
    this.#continueFrom([], [block]);
    return edit.pause_after_compaction ?? false;
  }

  async #compactOnDemand(model: ScriptedModel): Promise<Stop> {
    const { body, betas, binding } = this.#request;
    const { summary, stopReason } = await this.#summarise(model, body.compaction?.instructions);
    if (summary === null) return { stopReason };
    const block: BlockOf<"compaction"> = { type: "compaction", content: summary };
    if (betas.has(BETA.inlineTools)) {
      const changes = this.#history.flatMap((entry) => toolChangesOf(entry.block));
      block.tool_changes = changes.map(({ cache_control: _, ...change }) => change);
    }
    this.#content.push(binding.signSummary(block));
    return { stopReason: "compaction" };
  }

  /**
   * Compaction reads the conversation's cache. A recording shows this for threshold compaction, and it is
   * assumed for compaction on demand.
   */
  async #summarise(
    model: ScriptedModel,
    custom: string | null | undefined,
  ): Promise<{ summary: string | null; stopReason: string }> {
    const { body, spec } = this.#request;
    const instructions = custom?.trim() ? custom : DEFAULT_SUMMARY_INSTRUCTIONS;
    const view = { ...this.#view, tokens: this.#view.tokens + countTokens(instructions, spec) };
    const { reply, usage } = await this.#ask(model, "compaction", view, instructions);
    const text = reply.text ?? "";
    const tokens = Math.max(countTokens(text, spec), reply.outputTokens ?? 0);
    usage.output_tokens = Math.min(tokens, body.max_tokens);
    let stopReason = reply.stopReason ?? (reply.calls?.length ? "tool_use" : "end_turn");
    if (tokens > body.max_tokens) stopReason = "max_tokens";
    else if (view.tokens + tokens > spec.windowTokens) stopReason = "model_context_window_exceeded";
    return { summary: stopReason === "end_turn" && text.trim() ? text : null, stopReason };
  }

  async #ask(
    model: ScriptedModel,
    type: Iteration["type"],
    view: View,
    instructions?: string,
  ): Promise<{ reply: ReplyParts; usage: Iteration }> {
    const { at, kind, caseId, signal } = this.#caller;
    const cached = this.#server.cache.use(this.#request, view, at);
    const asked: Entry[] = instructions
      ? [{ role: "user", block: { type: "text", text: instructions }, message: -1, index: 0 }]
      : [];
    const loaded = view.tools.map(({ tool }) => tool);
    const answered = await model({
      kind: type === "compaction" ? type : kind,
      caseId,
      request: this.#request.body,
      system: view.system.map(({ block }) => block.text).join("\n\n"),
      messages: messagesOf([...view.entries, ...asked]),
      tools: visibleTools(loaded, view.entries, this.#request.catalogue),
      signal,
    });
    if (answered === undefined || answered === null) throw new Error("The script returned no reply.");
    cached.commit();
    const reply = typeof answered === "string" ? { text: answered } : { ...answered };
    const usage = { type, ...cached.usage, output_tokens: 0 };
    this.#iterations.push(usage);
    this.#chunkDelayMs = reply.chunkDelayMs ?? this.#chunkDelayMs;
    return { reply, usage };
  }

  #continueFrom(history: Entry[], blocks: Block[]): void {
    const added = blocks.map((block, index): Entry => ({ role: "assistant", block, message: -1, index }));
    this.#history = [...history, ...added];
    this.#view = viewOf(this.#request, this.#history, this.#server.clearedRangeHolds);
  }
}

/** Top-level usage sums the message iterations and leaves compaction out. */
function usageOf(iterations: Iteration[]): Usage {
  const total = (count: (iteration: Iteration) => number): number =>
    iterations.reduce((sum, iteration) => sum + (iteration.type === "message" ? count(iteration) : 0), 0);
  return {
    input_tokens: total((each) => each.input_tokens),
    cache_creation_input_tokens: total((each) => each.cache_creation_input_tokens),
    cache_read_input_tokens: total((each) => each.cache_read_input_tokens),
    cache_creation: {
      ephemeral_5m_input_tokens: total((each) => each.cache_creation.ephemeral_5m_input_tokens),
      ephemeral_1h_input_tokens: total((each) => each.cache_creation.ephemeral_1h_input_tokens),
    },
    output_tokens: total((each) => each.output_tokens),
    service_tier: "standard",
  };
}
