import type { Env } from "../core/env.ts";
import type { Scalar } from "../core/rule.ts";
import type { Runtime } from "../define/runtime.ts";
import type { Tool } from "../define/tool.ts";
import { fieldsOf } from "../rules/fields.ts";
import { choicesOf, formsIn } from "../rules/paths.ts";
import { loadToolbox } from "../tools/toolbox.ts";

interface Field {
  name: string;
  description?: string;
  choices?: Scalar[];
}

type Described = Pick<Tool, "name" | "description" | "effect" | "volatileFacts"> & {
  fields: string[];
  details: Field[];
};

function detailsOf({ schema }: Tool, name: string): Field {
  const forms = formsIn(schema).filter(({ path }) => path === name);
  const description = forms.map((form) => form.schema.description).find((text) => typeof text === "string");
  const isYesOrNo = forms.some((form) => form.schema.type === "boolean");
  const listed = choicesOf(schema, name)?.filter((choice) => typeof choice !== "object") as
    | Scalar[]
    | undefined;
  return { name, description, choices: listed ?? (isYesOrNo ? [true, false] : undefined) };
}

/** The project's tools with the fields that a rule can name, so that an editor can offer them as choices. */
export async function describeTools(runtime: Runtime, env: Env, withReads = false): Promise<Described[]> {
  const { tools } = await loadToolbox(runtime.agent(), env, runtime.clock);
  return tools
    .filter(({ effect }) => withReads || effect === "write")
    .map((tool) => {
      const { name, description, effect, volatileFacts } = tool;
      const fields = fieldsOf(tool);
      return {
        name,
        description,
        effect,
        volatileFacts,
        fields,
        details: fields.map((field) => detailsOf(tool, field)),
      };
    });
}
