import { mapStrings, sha256 } from "../../core/json.ts";
import { report } from "../../core/report.ts";
import type { McpServer, McpToolOptions } from "../../define/mcp.ts";
import { ask, defineTool, deny, type GuardVerdict, type Tool, type ToolEnv } from "../../define/tool.ts";
import { outputOf } from "./result.ts";
import { adaptSchema } from "./schema.ts";
import { callTool, type ListedTool } from "./session.ts";

const MAX_NAME_CHARS = 64;
const HASH_CHARS = 8;

/** A server's tools as ordinary ones. `current` gives the credentials to use at the time of a call. */
export function toolsOf(
  server: McpServer,
  listed: ListedTool[],
  ownNames: ReadonlySet<string>,
  current: (env: ToolEnv) => McpServer,
): Promise<Tool[]> {
  const options = new Map(Object.entries(server.tools ?? {}));
  const strays = straysOf(server, listed);
  const offered = listed.filter(({ name }) => server.only?.includes(name) ?? true);
  return Promise.all(
    offered.map(async (tool) => {
      // Half a surrogate pair in a definition would fail every request.
      const { description, inputSchema } = mapStrings(tool, (text) => text.toWellFormed());
      const { schema, restore } = adaptSchema(inputSchema);
      const effect = server.reads?.includes(tool.name) ? "read" : "write";
      const chosen = options.get(tool.name);
      return defineTool({
        ...(chosen as Omit<McpToolOptions, "preview">),
        name: await nameFor(server.name, tool.name, ownNames),
        description: chosen?.description ?? description,
        input: schema,
        effect,
        guard: chosen?.guard ?? guardForStrays(server, strays, effect, chosen),
        run: async (input, context) =>
          outputOf(await callTool(current(context.env), tool, restore(input), context)),
      });
    }),
  );
}

/** Rules hold on to a name, so it depends neither on other servers nor on this one's other tools. */
async function nameFor(server: string, tool: string, ownNames: ReadonlySet<string>): Promise<string> {
  const name = `${server}__${tool}`;
  const valid = name.replace(/[^\w-]+/g, "_");
  if (valid === name && name.length <= MAX_NAME_CHARS && !ownNames.has(name)) return name;
  return `${valid.slice(0, MAX_NAME_CHARS - HASH_CHARS - 1)}_${(await sha256(tool)).slice(0, HASH_CHARS)}`;
}

/** The names in a server's settings that are not among its tools. */
function straysOf(server: McpServer, listed: ListedTool[]): string[] {
  const names = new Set(listed.map(({ name }) => name));
  const configured = [...(server.reads ?? []), ...(server.only ?? []), ...Object.keys(server.tools ?? {})];
  const strays = [...new Set(configured)].filter((name) => !names.has(name));
  if (strays.length > 0)
    report("warn", "mcp.no_such_tool", { server: server.name, tools: strays.join(", ") });
  return strays;
}

/** An owner or a guard on a misspelt or renamed tool would leave the real one open, and we cannot tell which that is. */
function guardForStrays(
  { name, tools }: McpServer,
  strays: string[],
  effect: Tool["effect"],
  chosen: McpToolOptions | undefined,
): (() => GuardVerdict) | undefined {
  const owned = strays.find((stray) => tools?.[stray]?.owner);
  if (owned !== undefined && !chosen?.owner)
    return () => deny(`An owner is set on ${owned}, but the ${name} server has no such tool.`);
  const guarded = strays.find((stray) => tools?.[stray]?.guard);
  if (guarded === undefined || effect === "read") return undefined;
  return () => ask(`A guard is set on ${guarded}, but the ${name} server has no such tool.`);
}
