import { reject } from "./errors.ts";
import type { ModelSpec } from "./models.ts";
import { BETA, CURRENT_VERSION, type Envelope } from "./parse.ts";
import type { Edit, EditOf, Effort, MessagesRequest, ThinkingType } from "./schema.ts";

/** A well-formed request, with its model looked up. */
export interface Submission extends Envelope {
  body: MessagesRequest;
  spec: ModelSpec;
  countOnly: boolean;
}

export function thinkingTypeOf({ body, spec }: Submission): ThinkingType {
  return body.thinking?.type ?? spec.thinking[0];
}

export function thinkingOptionsOf({
  body: { thinking },
}: Submission): Partial<Omit<Extract<MessagesRequest["thinking"], { type: "enabled" }>, "type">> {
  return thinking?.type === "adaptive" || thinking?.type === "enabled" ? thinking : {};
}

export function editOf<Type extends Edit["type"]>(
  body: MessagesRequest,
  type: Type,
): EditOf<Type> | undefined {
  return body.context_management?.edits?.find((edit): edit is EditOf<Type> => edit.type === type);
}

export function forcesTool(body: MessagesRequest): boolean {
  return body.tool_choice?.type === "any" || body.tool_choice?.type === "tool";
}

export function requireBeta({ betas }: Envelope, path: string, ...anyOf: string[]): void {
  if (anyOf.some((name) => betas.has(name))) return;
  reject(`${path}: Extra inputs are not permitted; it requires anthropic-beta: ${anyOf.join(" or ")}`);
}

export function checkSettings(submission: Submission): void {
  checkOutput(submission);
  checkThinking(submission);
  checkEffort(submission, submission.body.output_config?.effort);
  checkEdits(submission);
  checkCompaction(submission);
}

function checkOutput({ body, spec, version }: Submission): void {
  for (const name of ["temperature", "top_p", "top_k"] as const) {
    if (body[name] === undefined) continue;
    if (version === CURRENT_VERSION) reject(`${name}: Extra inputs are not permitted`);
    if (!spec.sampling) reject(`\`${name}\` is deprecated for this model.`);
  }
  if (body.max_tokens > spec.maxOutputTokens) {
    reject(`max_tokens: ${body.max_tokens} > ${spec.maxOutputTokens}, the maximum allowed for ${body.model}`);
  }
  if (forcesTool(body) && !spec.forcedTools) {
    reject('tool_choice: type "tool" and "any" are not supported for this model.');
  }
  if (body.max_tokens === 0 && (body.stream || body.output_config?.format || forcesTool(body))) {
    reject("max_tokens: 0 cannot be combined with streaming, an output format or a forced tool");
  }
}

function checkThinking(submission: Submission): void {
  const { body, spec } = submission;
  const type = thinkingTypeOf(submission);
  if (!spec.thinking.includes(type)) reject(unsupportedThinking(type, spec));
  if (thinkingOptionsOf(submission).block_binding) {
    requireBeta(submission, "thinking.block_binding", BETA.blockBinding);
  }
  if (body.thinking?.type !== "enabled") return;
  if (body.max_tokens <= body.thinking.budget_tokens) {
    reject("`max_tokens` must be greater than `thinking.budget_tokens`.");
  }
  if (forcesTool(body)) reject("Thinking may not be enabled when tool_choice forces tool use.");
}

function unsupportedThinking(type: ThinkingType, spec: ModelSpec): string {
  if (type === "adaptive") return "adaptive thinking is not supported on this model";
  if (type === "disabled" && spec.thinking.includes("between_tools")) {
    return 'To turn thinking off on this model, send "thinking": {"type": "between_tools"} instead of {"type": "disabled"}.';
  }
  const refusal = `"thinking.type.${type}" is not supported for this model.`;
  if (type === "between_tools") return refusal;
  return `${refusal} Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`;
}

export function checkEffort(submission: Submission, effort: Effort | null | undefined): void {
  if (!effort) return;
  const { efforts } = submission.spec;
  if (efforts.length === 0) reject("This model does not support the effort parameter.");
  if (!efforts.includes(effort)) {
    const levels = efforts.toSorted().join(", ");
    reject(`This model does not support effort level '${effort}'. Supported levels: ${levels}.`);
  }
  if (
    ["xhigh", "max"].includes(effort) &&
    ["disabled", "between_tools"].includes(thinkingTypeOf(submission))
  ) {
    reject(`output_config.effort '${effort}' is not supported when thinking is disabled on this model.`);
  }
}

function checkEdits(submission: Submission): void {
  const { body, spec } = submission;
  if (!body.context_management) return;
  requireBeta(submission, "context_management", BETA.clearing, BETA.thresholdCompaction);
  for (const [i, edit] of (body.context_management.edits ?? []).entries()) {
    const path = `context_management.edits.${i}`;
    const compacts = edit.type === "compact_20260112";
    requireBeta(submission, path, compacts ? BETA.thresholdCompaction : BETA.clearing);
    if (editOf(body, edit.type) !== edit) reject(`${path}: \`${edit.type}\` may appear only once`);
    if (compacts && !spec.compaction) reject(`${path}: this model does not support compaction`);
    if (edit.type !== "clear_thinking_20251015") continue;
    if (i > 0) reject(`${path}: \`clear_thinking_20251015\` must be the first edit`);
    if (!["enabled", "adaptive"].includes(thinkingTypeOf(submission))) {
      reject("`clear_thinking_20251015` strategy requires `thinking` to be enabled or adaptive");
    }
  }
}

function checkCompaction(submission: Submission): void {
  const { body, spec } = submission;
  if (!body.compaction) return;
  requireBeta(submission, "compaction", BETA.onDemandCompaction);
  if (!spec.compaction) reject("compaction: this model does not support compaction");
  const conflicts = {
    context_management: body.context_management,
    stop_sequences: body.stop_sequences?.length,
    "output_config.format": body.output_config?.format,
    "a forced tool_choice": forcesTool(body),
  };
  for (const [name, present] of Object.entries(conflicts)) {
    if (present) reject(`compaction: cannot be combined with ${name}`);
  }
}
