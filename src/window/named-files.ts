import type { Block, ModelRequest } from "../log/content.ts";
import type { Media } from "./render.ts";

const PATH = /messages\.(\d+)\.content\.(\d+)(?:\.tool_result)?(?:\.content\.(\d+))?/;

/** The refs of the files at the place in a request that the API's error names. It is undefined if it names none. */
export function filesNamedBy(error: string, { messages }: ModelRequest, media: Media): string[] | undefined {
  const [, message, index, inner] = error.match(PATH) ?? [];
  const block = messages[Number(message)]?.content?.[Number(index)] as Block | undefined;
  const parts = block?.type === "tool_result" && Array.isArray(block.content) ? block.content : [block];
  const named = (inner === undefined ? parts : [parts[Number(inner)]]).flatMap((part) =>
    (part?.type === "image" || part?.type === "document") && part.source.type === "base64"
      ? [part.source.data]
      : [],
  );
  const refs = [...media].flatMap(([ref, data]) => (named.includes(data) ? [ref] : []));
  return refs.length > 0 ? refs : undefined;
}
