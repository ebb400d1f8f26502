// JMESPath as models write it: bare numbers, a single "=", and field names with letters outside ASCII.
import { compile } from "@jmespath-community/jmespath";
import { ToolError } from "../../core/errors.ts";
import { messageOf } from "../../core/text.ts";
import { exactNumber } from "../table/json.ts";

export type Node = ReturnType<typeof compile>;

export const literal = (value: unknown): Node => ({ type: "Literal", value }) as Node;

const TOKENS =
  /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|-?\d+(?:\.\d+)?|\$?[\p{L}\p{M}\d_]+|[=!<>]=|\s+|./gsu;
const COMPARES = /^(?:[=!<>]=|[=<>])$/;

function respelled(query: string): string {
  const tokens: string[] = [];
  const brackets: string[] = [];
  let previous = "";
  for (const token of query.normalize("NFC").match(TOKENS) ?? []) {
    const isIndex = brackets.at(-1) === "[" && (previous === "[" || previous === ":");
    const number = /^(?:`\s*)?(-?\d+(?:\.\d+)?)(?:\s*`)?$/.exec(token)?.[1];
    // Long integers in the document are read as strings, so those in the query must be too.
    if (number && previous === ".") tokens.push(`"${token}"`);
    else if (number && (!isIndex || token !== number))
      tokens.push(`\`${JSON.stringify(exactNumber(number))}\``);
    // JMESPath takes a call after a dot, but no bare brackets as in items[].(qty * price).
    else if (token === "(" && previous === ".") tokens.push("not_null(");
    else if (token === "=" && !previous.startsWith("$")) tokens.push("==");
    else if (/^(?:true|false|null)$/.test(token) && (COMPARES.test(previous) || previous === ","))
      tokens.push(`\`${token}\``);
    else tokens.push(/^[\p{L}_]/u.test(token) && /\W/.test(token) ? `"${token}"` : token);

    if ("([{".includes(token)) brackets.push(token);
    if (")]}".includes(token)) brackets.pop();
    if (token.trim()) previous = token;
  }
  return tokens.join("");
}

export function parseQuery(query: string): Node {
  try {
    return compile(respelled(query));
  } catch (error) {
    throw new ToolError(
      `The query is not valid JMESPath (${messageOf(error)}). Text and dates take single quotes, and unusual ` +
        `field names double quotes, as in [?status=='late' && qty > 2]."unit price".`,
    );
  }
}
