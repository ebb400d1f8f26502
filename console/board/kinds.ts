import type { Step } from "../case/items.ts";

/** From the bottom of the stack up. Each has a colour of the same name in the style sheet. */
export const KINDS: { kind: keyof Step["byKind"]; label: string }[] = [
  { kind: "instructions", label: "Instructions" },
  { kind: "toolSchemas", label: "Tool schemas" },
  { kind: "rules", label: "Rules" },
  { kind: "brief", label: "Brief" },
  { kind: "conversation", label: "Conversation" },
  { kind: "toolResults", label: "Tool results" },
  { kind: "articles", label: "Articles" },
];

export function promptTokens({ usage }: Step): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
}
