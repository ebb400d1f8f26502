import { canonical, mapStrings, sha256 } from "../../core/json.ts";
import type { Agent } from "../../define/agent.ts";
import type { Tool } from "../../define/tool.ts";
import type { Setup, ToolSchema } from "../../log/content.ts";
import { factsAbout } from "../../model/catalogue.ts";
import { BUILT_INS } from "../../tools/builtins.ts";
import { loadToolbox, type Toolbox } from "../../tools/toolbox.ts";
import { GROUND_RULES } from "../../window/voices.ts";
import type { Desk } from "../journal.ts";

const setups = new WeakMap<Toolbox, { agent: Agent; setup: Setup }>();

export function toolboxOf({ agent, world }: Desk): Promise<Toolbox> {
  return loadToolbox(agent, world.env, world.clock);
}

export function schemaOf({ name, description, schema, deferred }: Tool): ToolSchema {
  return { name, description, input_schema: schema, ...(deferred && { deferred }) };
}

/** What this deployment would start an epoch with. It holds no clock and no case, so all cases share its cache. */
export async function setupOf(desk: Desk): Promise<Setup> {
  const { agent } = desk;
  const toolbox = await toolboxOf(desk);
  const known = setups.get(toolbox);
  if (known?.agent === agent) return known.setup;

  const { model, effort, instructions, window } = agent;
  const { adaptiveThinking, systemMessages, toolReferences, tokenScale, nativeCompaction } =
    factsAbout(model);
  const defers = toolbox.tools.some(({ deferred }) => deferred);
  const toolSearch = defers && toolReferences ? window.native.toolSearch : undefined;
  const builtIns = BUILT_INS.filter(({ name }) => name !== "find_tools" || (defers && !toolSearch));
  const described = mapStrings(
    {
      model,
      system: [
        instructions,
        GROUND_RULES,
        toolbox.kinds && `More tools can be found by searching for them: ${toolbox.kinds}.`,
      ]
        .filter(Boolean)
        .join("\n\n"),
      tools: [...builtIns, ...toolbox.tools].map(schemaOf),
      thinking: adaptiveThinking,
      effort: adaptiveThinking ? effort : undefined,
      // The API's compaction folds system messages away, and a rule must not go with them.
      systemMessages: systemMessages && !window.native.compact && !window.native.clear,
      toolReferences,
      toolSearch,
      nativeCompaction: nativeCompaction ? window.native.compact : undefined,
    },
    (text) => text.toWellFormed(),
  );
  const setup = { ...described, tokenScale, fingerprint: await sha256(canonical(described)) };
  setups.set(toolbox, { agent, setup });
  return setup;
}
