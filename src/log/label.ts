import { clip } from "../core/text.ts";
import type { Call } from "./state.ts";

/** A call in one short line, for stubs, the brief, notices and recall. */
export function labelOf({ tool, input }: Pick<Call, "tool" | "input">): string {
  return clip(`${tool} ${JSON.stringify(input)}`, 200);
}
