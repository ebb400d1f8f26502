import { canonical } from "../../core/json.ts";
import {
  asBlocks,
  type Entry,
  fingerprint,
  isSummary,
  isThinking,
  pathOf,
  toolChangesOf,
  toolFingerprint,
} from "./blocks.ts";
import { reject } from "./errors.ts";
import type { Block, BlockOf, Role } from "./schema.ts";
import { digest, seal, unseal } from "./seal.ts";
import { type Submission, thinkingOptionsOf } from "./settings.ts";
import { type Catalogue, loadedTools, toolsLoadedBy } from "./tools.ts";
import type { DroppedThinking } from "./types.ts";

type Thinking = BlockOf<"thinking" | "redacted_thinking">;
type Summary = BlockOf<"compaction">;

interface ThinkingClaims {
  id: string;
  previous: string;
  prefix: string;
  text: string;
  model: string;
  tokens: number;
}

interface SummaryClaims {
  content: string;
  toolChanges: string;
  /** The hash chain at the end of the summarised messages. The messages kept after the summary continue from it. */
  chain: string;
  lastRole: Role | undefined;
}

/**
 * A hash chain over the conversation. Thinking blocks and summaries are signed against it, so an edit to
 * earlier history invalidates them.
 */
export class Binding {
  readonly dropped: DroppedThinking[] = [];
  /** The full size of each thinking block kept, which its text (often omitted) does not show. */
  readonly thinkingTokens = new Map<Block, number>();
  readonly #submission: Submission;
  readonly #catalogue: Catalogue;
  readonly #head: string;
  #chain = "";
  #previousThinking = "";
  #lastRole: Role | undefined;
  #atSeam = false;

  constructor(submission: Submission, catalogue: Catalogue) {
    this.#submission = submission;
    this.#catalogue = catalogue;
    const system = asBlocks(submission.body.system).map(fingerprint);
    this.#head = digest(`${system}\n${loadedTools(submission).map(toolFingerprint)}`);
  }

  /** Checks every signature from the last summary on, and returns the entries that reach the model. */
  verify(entries: Entry[]): Entry[] {
    const start = entries.findLastIndex(({ block }) => isSummary(block));
    for (const entry of entries) {
      if (entry.block.type === "compaction" && entry.block.signature)
        checkSummary(entry.block, pathOf(entry));
    }
    return entries.slice(Math.max(0, start)).filter((entry) => {
      if (isThinking(entry.block)) return this.#admit(entry.block, entry);
      this.append(entry.role, entry.block, entry.turnScoped);
      return true;
    });
  }

  append(role: Role, block: Block, turnScoped = false): void {
    if (block.type === "compaction") {
      if (isSummary(block)) this.#restartAt(block);
      return;
    }
    // The messages kept after a summary lose their thinking if they begin with a system message, or with the
    // same role that the summarised messages ended in.
    if (this.#atSeam && (role === "system" || role === this.#lastRole)) this.#chain += "broken";
    const tools = toolsLoadedBy(block, this.#catalogue).map(toolFingerprint);
    this.#chain = digest(`${this.#chain} ${role} ${turnScoped} ${fingerprint(block)} ${tools}`);
    this.#lastRole = role;
    this.#atSeam = false;
  }

  signThinking(block: Thinking, id: string, tokens: number): Thinking {
    const signature = seal(block.type, {
      id,
      previous: this.#previousThinking,
      prefix: this.#head + this.#chain,
      text: textDigestOf(block),
      model: this.#submission.body.model,
      tokens,
    } satisfies ThinkingClaims);
    const signed = block.type === "thinking" ? { ...block, signature } : { ...block, data: signature };
    this.#previousThinking = id;
    this.thinkingTokens.set(signed, tokens);
    return signed;
  }

  signSummary(block: Summary): Summary {
    const signature = seal("compaction", {
      ...contentClaimsOf(block),
      chain: this.#submission.spec.bindsThinking ? this.#chain : digest(this.#chain),
      lastRole: this.#lastRole,
    } satisfies SummaryClaims);
    return { ...block, signature };
  }

  #restartAt(summary: Summary): void {
    const claims = unseal<SummaryClaims>("compaction", summary.signature ?? "");
    this.#chain = claims?.chain ?? digest(summary.content ?? "");
    this.#lastRole = claims?.lastRole;
    this.#atSeam = claims !== undefined;
    this.#previousThinking = "";
  }

  #admit(block: Thinking, entry: Entry): boolean {
    const { body, spec } = this.#submission;
    const path = pathOf(entry);
    const [field, signature] =
      block.type === "thinking" ? ["signature", block.signature] : ["data", block.data];
    const invalid = `${path}: Invalid \`${field}\` in \`${block.type}\` block.`;
    const claims = unseal<ThinkingClaims>(block.type, signature) ?? reject(invalid);
    if (claims.text !== textDigestOf(block)) {
      reject(
        `${path}: \`thinking\` or \`redacted_thinking\` blocks in the latest assistant message cannot be modified`,
      );
    }
    if (claims.model !== body.model) return this.#drop(path, "model_binding_mismatch");

    // The oldest thinking may be left out, so the first block present can name any predecessor.
    const follows = this.#previousThinking === "" || this.#previousThinking === claims.previous;
    if (spec.bindsThinking && !(follows && claims.prefix === this.#head + this.#chain)) {
      if (thinkingOptionsOf(this.#submission).block_binding?.prefix_mismatch_behavior === "drop_block") {
        return this.#drop(path, "prefix_binding_mismatch");
      }
      reject(
        `${invalid} The block is bound to a different conversation. Remove the block, or set ` +
          '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".',
      );
    }
    this.#previousThinking = claims.id;
    this.thinkingTokens.set(block, claims.tokens);
    return true;
  }

  #drop(path: string, reason: DroppedThinking["reason"]): false {
    this.dropped.push({ type: "thinking_dropped", path, reason });
    return false;
  }
}

function textDigestOf(block: Thinking): string {
  return block.type === "thinking" && block.thinking !== "" ? digest(block.thinking) : "";
}

function contentClaimsOf(block: Summary): Pick<SummaryClaims, "content" | "toolChanges"> {
  return { content: digest(block.content ?? ""), toolChanges: digest(canonical(toolChangesOf(block))) };
}

function checkSummary(block: Summary, path: string): void {
  const signed = unseal<SummaryClaims>("compaction", block.signature ?? "");
  if (!signed)
    reject(`${path}: invalid \`signature\` in \`compaction\` block`, "compaction_signature_invalid");
  const sent = contentClaimsOf(block);
  if (sent.content !== signed.content)
    reject(`${path}: \`content\` was altered`, "compaction_content_mismatch");
  if (sent.toolChanges !== signed.toolChanges) {
    reject(`${path}: \`tool_changes\` was altered`, "compaction_tool_changes_mismatch");
  }
}
