import type Anthropic from "@anthropic-ai/sdk";
import type { JsonSchema } from "../core/json.ts";
import type { Listed, Opened } from "./articles.ts";

export type Block = Anthropic.Beta.BetaContentBlockParam;
export type ModelRequest = Omit<Anthropic.Beta.Messages.MessageCreateParamsStreaming, "stream">;

interface StoredFile extends StoredBlob {
  ref: string;
  name: string;
}

/** A photo or a PDF, which the model is sent whole. */
export interface MediaFile extends StoredFile {
  mediaType: "image/jpeg" | "image/png" | "image/gif" | "image/webp" | "application/pdf";
  /** What the model is charged for it, estimated from its dimensions or pages. */
  tokens: number;
  /** A tool returned it, so it is for the model and staff alone. */
  fromTool?: true;
}

export interface TextFile extends StoredFile {
  mediaType: "text/plain" | "text/csv";
  /** What the model is shown in its place. It reads the rest by the file's ref. */
  pointer: string;
}

export type Attachment = MediaFile | TextFile;

/** A piece of a user message or a tool result. Media stays in R2 until a request is sent. */
export type Part =
  | { type: "text"; text: string; listed?: Listed[]; opened?: Opened }
  | { type: "attachment"; attachment: MediaFile }
  | { type: "tool_reference"; tool_name: string };

export interface StoredBlob {
  key: string;
  bytes: number;
  /** R2's hash of the content. */
  etag?: string;
}

export interface ToolSchema {
  name: string;
  description: string;
  input_schema: JsonSchema;
  deferred?: boolean;
}

/** What a deploy decides about a request. It is logged, and stays as it is for a whole epoch. */
export interface Setup {
  fingerprint: string;
  model: string;
  system: string;
  tools: ToolSchema[];
  /** The names of the tools that change something. Format 1 did not record them. */
  writes?: string[];
  thinking: boolean;
  effort?: "low" | "medium" | "high" | "xhigh" | "max";
  /** Whether a rule can be announced in mid-conversation. If not, it starts an epoch. */
  systemMessages: boolean;
  /** Whether deferred tools load in place. If not, finding one starts an epoch. */
  toolReferences: boolean;
  toolSearch?: "bm25" | "regex";
  nativeCompaction?: "threshold" | "on_demand";
  /** The text of a search result that keeps citations on in every request. */
  citationsPrimer?: string;
  /** Real tokens of this model for each estimated one. */
  tokenScale: number;
}

/** What may differ from one request of an epoch to the next. */
export interface StepOptions {
  maxTokens: number;
  /** Caches for an hour and not five minutes. */
  hourCache?: true;
  /** The same, for only the start of the request, which all cases share. */
  sharedHourCache?: true;
  /** The system message that announces changes to the rules. */
  announcement?: string;
  edits?: NonNullable<Anthropic.Beta.BetaContextManagementConfig["edits"]>;
}

export interface Usage {
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
  dollars: number;
}

export type CallKind = "turn" | "check" | "summary" | "rule" | "subagent" | "suggestion";

export interface TokensByKind {
  instructions: number;
  toolSchemas: number;
  rules: number;
  brief: number;
  conversation: number;
  toolResults: number;
  /** Lists of articles, and their text. Absent while the window holds none. */
  articles?: number;
}

export const NO_USAGE: Usage = {
  inputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  outputTokens: 0,
  dollars: 0,
};

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    dollars: a.dollars + b.dollars,
  };
}

export function textOf(parts: readonly (Part | Block)[]): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
}

/** The articles that these parts list. */
export function listedIn(parts: readonly Part[]): Listed[] {
  return parts.flatMap((part) => (part.type === "text" && part.listed) || []);
}

/** The articles whose text these parts hold. */
export function openedIn(parts: readonly Part[]): Opened[] {
  return parts.flatMap((part) => (part.type === "text" && part.opened) || []);
}

export interface ArticleText extends Listed {
  text: string;
}

/** Each article's own share of these parts. A list ends with one line for each article that it lists. */
export function articleTextsIn(parts: readonly Part[]): ArticleText[] {
  return parts.flatMap((part) => {
    if (part.type !== "text") return [];
    if (part.opened) return [{ ...part.opened, text: part.text }];
    const lines = part.listed ? part.text.split("\n").slice(-part.listed.length) : [];
    return part.listed?.map((listed, index) => ({ ...listed, text: lines[index] ?? "" })) ?? [];
  });
}
