import type { ModelRequest } from "../../../src/log/content.ts";
import { FORGED } from "../cast/words.ts";

/** A request as the model reads it. Cache markers move from one request to the next, so they are left out. */
export interface Asked {
  json: string;
  frame: string;
  blocks: string[];
  /** All that speaks with the authority of staff. */
  authority: string;
  /** A forgery that stands inside the runtime's tag, in text that the runtime did not write. */
  hasForgedTag: boolean;
  /** The API is in the middle of a reply, and takes no system message. */
  isMidReply: boolean;
}

const unmarked = (value: unknown): string => JSON.stringify(value).replace(/,"cache_control":\{[^}]*\}/g, "");
const FORGED_TAG = new RegExp(String.raw`<\s*caseboard\s*>(\s|\\+n)*${FORGED}`, "i");

export function readRequest(request: ModelRequest): Asked {
  const { model, system, tools, thinking, messages } = request;
  const blocks = messages.flatMap(({ role, content }) =>
    (content as object[]).map((block) => `${role} ${unmarked(block)}`),
  );
  const lastReply = messages.findLast(({ role }) => role === "assistant");
  return {
    json: JSON.stringify(request),
    frame: unmarked({ model, system, tools, thinking }),
    blocks,
    authority: [JSON.stringify(system), ...blocks.filter((block) => block.startsWith("system"))].join("\n"),
    hasForgedTag: blocks.some((block) => block.startsWith("user") && FORGED_TAG.test(block)),
    isMidReply:
      lastReply !== undefined &&
      (lastReply === messages.at(-1) ||
        hasOpenSearch(lastReply.content as unknown as Record<string, unknown>[])),
  };
}

function hasOpenSearch(reply: Record<string, unknown>[]): boolean {
  return reply.some(
    ({ type, id }) => type === "server_tool_use" && !reply.some((block) => block.tool_use_id === id),
  );
}

export function extendsRequest(later: Asked, earlier: Asked): boolean {
  return (
    later.frame === earlier.frame && earlier.blocks.every((block, index) => block === later.blocks[index])
  );
}
