import type { Page, ToolField, WriteTool } from "caseboard/client";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { capitalised, textOf, words } from "./format.ts";
import type { Loaded } from "./hooks/load.ts";
import { fieldWords, isCents, money } from "./money.ts";

/** The tools that are deployed now. They are read once, when the console opens. */
export const ToolsContext = createContext<Loaded<Page<WriteTool>>>(undefined as never);

export function useTools(): WriteTool[] {
  return useContext(ToolsContext).data?.items ?? [];
}

export const toolWords = (name: string): string => capitalised(words(name));

/** The fields of the named tools, or of every write for "*". */
export function fieldsOf(tools: WriteTool[], names: string | string[]): ToolField[] {
  const wanted = [names].flat();
  const chosen = tools.filter(
    ({ name, effect }) => wanted.includes(name) || (wanted.includes("*") && effect === "write"),
  );
  return chosen.flatMap(({ details }) => details);
}

export function inCents(fields: ToolField[], name: string): boolean {
  const described = fields.filter((field) => field.name === name);
  return (
    isCents(name) ||
    (described.length > 0 && described.every(({ description }) => isCents(name, description)))
  );
}

export function valueWords(fields: ToolField[], name: string, value: unknown, currency?: unknown): string {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value === null || value === undefined) return "none";
  const isWhole = /^-?\d{1,15}$/.test(textOf(value));
  return isWhole && inCents(fields, name) ? money(Number(value), currency) : textOf(value);
}

/** A call in one line, such as "Issue refund: order id 4417, amount 600.00". */
export function callWords(tools: WriteTool[], tool: string, input: unknown, currency?: unknown): string {
  const fields = fieldsOf(tools, tool);
  const given: Record<string, unknown> = Object(input);
  const parts = Object.entries(given)
    .filter(([, value]) => typeof value !== "object")
    .map(([name, value]) => {
      const shown = valueWords(fields, name, value, given.currency ?? currency);
      return `${fieldWords(name)} ${typeof value === "string" && /\s/.test(value) ? `“${shown}”` : shown}`;
    });
  return [toolWords(tool), parts.join(", ")].filter(Boolean).join(": ");
}
