import { asBlocks, type Entry, isSummary, markersOf, type Part, partsOf, pathOf } from "./blocks.ts";
import { reject } from "./errors.ts";
import { BETA } from "./parse.ts";
import type { Block, BlockOf, MessagesRequest, Role } from "./schema.ts";
import { checkEffort, editOf, requireBeta, type Submission } from "./settings.ts";

const BLOCKS_BY_ROLE: Record<Role, Block["type"][]> = {
  user: ["text", "image", "document", "search_result", "tool_result", "compaction"],
  assistant: [
    "text",
    "thinking",
    "redacted_thinking",
    "tool_use",
    "server_tool_use",
    "tool_search_tool_result",
    "compaction",
  ],
  system: ["text", "tool_addition", "tool_removal"],
};

interface Turn {
  role: Role;
  entries: Entry[];
}

/** Checks the conversation and flattens it. `wasPaused` knows the last blocks of `pause_turn` replies. */
export function readHistory(submission: Submission, wasPaused: (last: Block) => boolean): Entry[] {
  for (const block of asBlocks(submission.body.system)) checkText(block, "system");
  const turns = mergeTurns(submission);
  const entries = turns.flatMap((turn) => turn.entries);
  checkSummaries(submission, entries);
  checkEnding(submission, entries, wasPaused);
  for (const [i, turn] of turns.entries()) {
    checkBlocks(turn);
    if (turn.role === "system") checkSystemPlace(i, turn, turns[i - 1], turns[i + 1]);
    checkResults(turn, turns[i - 1]);
    checkAnswered(i, turn, turns[i + 1]);
  }
  checkCallIds(entries);
  return entries;
}

function mergeTurns(submission: Submission): Turn[] {
  const { messages } = submission.body;
  const turns: Turn[] = [];
  for (const [i, message] of messages.entries()) {
    const { role } = message;
    const blocks = asBlocks(message.content);
    checkMessageOptions(submission, message, `messages.${i}`);
    if (blocks.length === 0) {
      if (message.output_config || (role === "assistant" && i === messages.length - 1)) continue;
      reject(
        `messages.${i}: all messages must have non-empty content except for the optional final assistant message`,
      );
    }
    if (turns.at(-1)?.role !== role) turns.push({ role, entries: [] });
    const { entries } = turns.at(-1) as Turn;
    const turnScoped = message.clear_at === "next_user_message";
    for (const block of blocks) {
      entries.push({ role, block, message: turns.length - 1, index: entries.length, turnScoped });
    }
  }
  return turns;
}

function checkMessageOptions(
  submission: Submission,
  { role, content, clear_at, output_config }: MessagesRequest["messages"][number],
  path: string,
): void {
  if (role !== "system") {
    if (clear_at) reject(`${path}.clear_at: clear_at is only permitted on role 'system' messages`);
    if (output_config) reject(`${path}.output_config: Extra inputs are not permitted`);
    return;
  }
  if (!submission.spec.systemMessages) reject(`${path}: role 'system' is not supported on this model`);
  if (output_config) requireBeta(submission, `${path}.output_config`, BETA.messageEffort);
  checkEffort(submission, output_config?.effort);
  if (clear_at) requireBeta(submission, `${path}.clear_at`, BETA.clearAt);
  if (clear_at !== "next_user_message") return;
  if (
    output_config ||
    asBlocks(content).some((block) => block.type !== "text" || markersOf(block).length > 0)
  ) {
    reject(`${path}: a turn-scoped system message supports text blocks only (clear_at: 'next_user_message')`);
  }
}

function checkBlocks({ role, entries }: Turn): void {
  const besideCall = entries.some(({ block }) => block.type === "tool_use");
  for (const entry of entries) {
    const { block } = entry;
    if (!BLOCKS_BY_ROLE[role].includes(block.type)) {
      reject(`${pathOf(entry)}: \`${block.type}\` blocks are not permitted in \`${role}\` messages`);
    }
    if (block.type === "tool_result") checkResultContent(block, entry);
    if (block.type !== "text") continue;
    // Models do write a bare newline before a call, and the API accepts it when it is sent back.
    if (!besideCall || block.text === "") checkText(block, "messages");
    if (role !== "assistant" && block.citations?.length) {
      reject(`${pathOf(entry)}.citations: only assistant text may have citations`);
    }
  }
}

export function checkText(block: Part, where: string): void {
  if (block.type !== "text") return;
  if (block.text === "") reject(`${where}: text content blocks must be non-empty`);
  if (!/\S/.test(block.text)) reject(`${where}: text content blocks must contain non-whitespace text`);
}

function checkResultContent(result: BlockOf<"tool_result">, entry: Entry): void {
  const parts = partsOf(result);
  if (Array.isArray(result.content)) for (const part of parts) checkText(part, "messages");
  if (result.is_error && parts.length === 0) {
    reject(`${pathOf(entry)}.tool_result: content cannot be empty if \`is_error\` is true`);
  }
  if (result.is_error && parts.some((part) => part.type !== "text")) {
    reject(`${pathOf(entry)}.tool_result: all content must be type \`text\` if \`is_error\` is true`);
  }
  const references = parts.filter((part) => part.type === "tool_reference").length;
  if (references > 0 && references < parts.length) {
    reject(`${pathOf(entry)}: Tool definitions/code execution functions cannot be mixed with other content`);
  }
}

function checkSystemPlace(i: number, turn: Turn, before: Turn | undefined, after: Turn | undefined): void {
  const afterServerResult = before?.entries.at(-1)?.block.type === "tool_search_tool_result";
  if (before?.role !== "user" && !afterServerResult) {
    reject(`messages.${i}: role 'system' must follow a 'user' message or a server tool result`);
  }
  if (afterServerResult && turn.entries.some(({ block }) => block.type !== "text")) {
    reject(`messages.${i}: tools cannot change directly after a paused turn`);
  }
  if (after && after.role !== "assistant") {
    reject(`messages.${i}: role 'system' must precede an 'assistant' message or end the array`);
  }
}

function callIdsOf(turn: Turn | undefined): string[] {
  return turn?.entries.flatMap(({ block }) => (block.type === "tool_use" ? [block.id] : [])) ?? [];
}

function checkResults(turn: Turn, before: Turn | undefined): void {
  if (turn.role !== "user") return;
  const asked = new Set(callIdsOf(before));
  const answered = new Set<string>();
  for (const entry of turn.entries) {
    if (entry.block.type !== "tool_result") continue;
    const id = entry.block.tool_use_id;
    if (!asked.has(id)) {
      reject(
        `${pathOf(entry)}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}. ` +
          "Each `tool_result` block must have a corresponding `tool_use` block in the previous message.",
      );
    }
    if (answered.has(id)) {
      reject(
        `${pathOf(entry)}: each tool_use must have a single result. Found multiple \`tool_result\` blocks with id: ${id}`,
      );
    }
    answered.add(id);
  }
}

function checkAnswered(i: number, turn: Turn, after: Turn | undefined): void {
  if (turn.role !== "assistant") return;
  const open = new Set(callIdsOf(turn));
  // A tool result counts only if it comes before every other kind of block in its message.
  for (const { block } of after?.entries ?? []) {
    if (block.type !== "tool_result") break;
    open.delete(block.tool_use_id);
  }
  if (open.size === 0) return;
  reject(
    `messages.${i}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...open].join(", ")}. ` +
      "Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
  );
}

/** The simulator runs a search as soon as it is asked for, so no server call of its own is ever left open. */
function checkCallIds(entries: Entry[]): void {
  const seen = new Set<string>();
  const openSearches = new Set<string>();
  for (const entry of entries) {
    const { block } = entry;
    if (block.type === "tool_use" || block.type === "server_tool_use") {
      if (seen.has(block.id)) reject(`${pathOf(entry)}: \`tool_use\` ids must be unique`);
      seen.add(block.id);
      if (block.type === "server_tool_use") openSearches.add(block.id);
    } else if (block.type === "tool_search_tool_result" && !openSearches.delete(block.tool_use_id)) {
      reject(`${pathOf(entry)}: no \`server_tool_use\` block has the id ${block.tool_use_id}`);
    }
  }
  for (const id of openSearches)
    reject(`messages: \`server_tool_use\` ${id} has no \`tool_search_tool_result\``);
}

function checkSummaries(submission: Submission, entries: Entry[]): void {
  const signed: Entry[] = [];
  for (const entry of entries) {
    if (entry.block.type !== "compaction") continue;
    const { signature } = entry.block;
    const beta = signature ? BETA.onDemandCompaction : BETA.thresholdCompaction;
    if (!submission.betas.has(beta))
      reject(`${pathOf(entry)}: unknown block type 'compaction' without ${beta}`);
    if (!submission.spec.compaction) reject(`${pathOf(entry)}: this model does not support compaction`);
    if (signature) signed.push(entry);
    else if (entry.role !== "assistant") reject(`${pathOf(entry)}: must be in an \`assistant\` message`);
  }
  const [first, second] = signed;
  if (!first) return;
  if (second)
    reject(`${pathOf(second)}: only one signed compaction block may be sent`, "compaction_block_ambiguous");
  if (first !== entries[0] || first.role === "system") {
    reject(`${pathOf(first)}: a signed compaction block must come first`, "compaction_block_misplaced");
  }
  if (editOf(submission.body, "compact_20260112")) {
    reject("context_management: `compact_20260112` cannot be combined with a signed compaction block");
  }
}

function checkEnding(
  { body, countOnly }: Submission,
  entries: Entry[],
  wasPaused: (last: Block) => boolean,
): void {
  const last = entries.at(-1);
  if (body.compaction && !countOnly) {
    if (entries.every(({ block }) => block.type === "compaction")) {
      reject("compaction: there is nothing to summarize", "compaction_nothing_to_summarize");
    }
    if (entries.some(({ block, message }) => message === last?.message && block.type === "tool_use")) {
      reject("compaction: the last turn has an unanswered `tool_use`", "compaction_incomplete_turn");
    }
    return;
  }
  if (!last) reject("messages: at least one message is required");
  if (last.role !== "assistant" || countOnly) return;
  if (last.block.type === "tool_search_tool_result" || isSummary(last.block) || wasPaused(last.block)) return;
  reject(
    "This model does not support assistant message prefill. The conversation must end with a user message.",
  );
}
