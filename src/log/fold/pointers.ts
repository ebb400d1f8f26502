import type { EventOf } from "../events.ts";
import type { CaseState, WindowState } from "../state.ts";

const REMEMBERED_REFS = 30;
/** One whole read may be chance. After this many, a tool's pointers only cost the customer a call each. */
export const WHOLE_READS = 2;

/** Remembers each pointer, and notices when the model has read one from its start to its end. */
export function foldPointers(
  { refs, readWhole }: CaseState,
  { ref, tool, label, blob, shows }: EventOf<"tool.answered">,
): Partial<WindowState> | undefined {
  if (blob) {
    const pointer = { ref, label, tool, bytes: blob.bytes, tokens: blob.tokens, readBytes: 0 };
    return { refs: [...refs, pointer].slice(-REMEMBERED_REFS) };
  }
  const read = refs.find((pointer) => pointer.ref === shows?.ref);
  if (!shows || !read || shows.fromBytes > read.readBytes || shows.toBytes <= read.readBytes)
    return undefined;
  const further = refs.map((pointer) => (pointer === read ? { ...read, readBytes: shows.toBytes } : pointer));
  if (shows.toBytes < read.bytes) return { refs: further };
  const before = readWhole.find((each) => each.tool === read.tool);
  const tokens = [...(before?.tokens ?? []), read.tokens].slice(-WHOLE_READS);
  return {
    refs: further,
    readWhole: [...readWhole.filter((each) => each !== before), { tool: read.tool, tokens }],
  };
}
