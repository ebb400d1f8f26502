import { canonical } from "../../src/core/json.ts";
import { defineTool, type Tool } from "../../src/define/tool.ts";
import { callsOf, type Recordings } from "./recordings.ts";

/** The definitions do not say which tools change something. These do not, and all others count as writes. */
const READS = /^(get|find|list|search)_|^(calculate|think)$/;

export function isWrite(name: string): boolean {
  return !READS.test(name);
}

/** The writes that some recording makes again, with the same input, after they succeeded. */
export function repeatedWrites({ conversations }: Recordings): Set<string> {
  const repeated = new Set<string>();
  for (const conversation of conversations) {
    const done = new Set<string>();
    for (const { name, input, failed } of callsOf(conversation)) {
      const action = canonical([name, input]);
      if (isWrite(name) && done.has(action)) repeated.add(name);
      if (!failed) done.add(action);
    }
  }
  return repeated;
}

export function toolsOf(
  recordings: Recordings,
  run: (caseId: string, name: string, input: unknown) => string,
): Tool[] {
  const repeated = repeatedWrites(recordings);
  return recordings.tools.map(({ name, description, input_schema: input }) =>
    defineTool({
      name,
      description,
      input,
      effect: isWrite(name) ? "write" : "read",
      repeatable: repeated.has(name),
      run: (given, { caseId }) => run(caseId, name, given),
    }),
  );
}
