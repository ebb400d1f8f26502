import { canonical, mapStrings, sha256 } from "../../core/json.ts";
import type { Agent } from "../../define/agent.ts";
import type { Tool } from "../../define/tool.ts";
import type { Setup, ToolSchema } from "../../log/content.ts";
import { factsAbout } from "../../model/catalogue.ts";
import { builtInsOf } from "../../tools/built-in/index.ts";
import { loadToolbox, type Toolbox } from "../../tools/toolbox.ts";
import { CITATIONS_PRIMER } from "../../window/articles.ts";
import { groundRules } from "../../window/ground-rules.ts";
import { apiEditsWindow } from "../../window/native.ts";
import type { Engine } from "../engine.ts";
import { currentModel } from "./outage.ts";

const setups = new WeakMap<Toolbox, { agent: Agent; setup: Setup }>();

export function toolboxOf({ platform }: Engine): Promise<Toolbox> {
  const agent = platform.agent();
  return loadToolbox(agent, platform.env, platform.clock);
}

export function schemaOf({ name, description, schema, deferred }: Omit<Tool, "run">): ToolSchema {
  return { name, description, input_schema: schema, ...(deferred && { deferred }) };
}

/** What this deployment would start an epoch with. It holds no clock and no case, so all cases share its cache. */
export async function setupOf(engine: Engine): Promise<Setup> {
  return setupFor(engine.platform.agent(), await toolboxOf(engine), currentModel(engine));
}

export async function setupFor(agent: Agent, toolbox: Toolbox, model: string): Promise<Setup> {
  const known = setups.get(toolbox);
  if (known?.agent === agent && known.setup.model === model) return known.setup;

  const { effort, instructions, window } = agent;
  const { adaptiveThinking, systemMessages, toolReferences, tokenScale, nativeCompaction } = factsAbout(
    model,
    agent.models,
  );
  const defers = toolbox.tools.some(({ deferred }) => deferred);
  const toolSearch = defers && toolReferences ? window.native.toolSearch : undefined;
  const builtIns = builtInsOf(agent).filter(
    ({ traits }) => traits.isOffered?.({ agent, needsToolSearch: defers && !toolSearch }) ?? true,
  );
  const described = mapStrings(
    {
      model,
      system: [
        instructions,
        groundRules(
          builtIns.map(({ name }) => name),
          builtIns.flatMap(({ name, traits }) => (traits.closesTurn ? [name] : [])),
        ),
        toolbox.kinds && `More tools can be found by searching for them: ${toolbox.kinds}.`,
      ]
        .filter(Boolean)
        .join("\n\n"),
      tools: [...builtIns, ...toolbox.tools].map(schemaOf),
      writes: toolbox.tools.filter(({ effect }) => effect === "write").map(({ name }) => name),
      thinking: adaptiveThinking,
      effort: adaptiveThinking ? effort : undefined,
      systemMessages: systemMessages && !apiEditsWindow(window),
      toolReferences,
      toolSearch,
      citationsPrimer: builtIns.some(({ traits }) => traits.isCited) ? CITATIONS_PRIMER : undefined,
      nativeCompaction: nativeCompaction ? window.native.compact : undefined,
    },
    (text) => text.toWellFormed(),
  );
  const setup = { ...described, tokenScale, fingerprint: await sha256(canonical(described)) };
  setups.set(toolbox, { agent, setup });
  return setup;
}
