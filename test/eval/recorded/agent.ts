// An agent whose backend gives what a recorded conversation's tools gave. The customer's id is the conversation's number.
import { defineAgent, defineTool, ToolError } from "caseboard";
import backend from "./backend.json";
import setup from "./setup.json";

const tools = setup.definitions.map((definition) =>
  defineTool({
    ...definition,
    run(input, { customerId }) {
      const left = backend[customerId];
      const at = left.findIndex(
        (call) => call.name === definition.name && JSON.stringify(call.input) === JSON.stringify(input),
      );
      if (at < 0) throw new Error("The recording has no such call.");
      const [{ failed, output }] = left.splice(at, 1);
      if (failed) throw new ToolError(output);
      return output;
    },
  }),
);

export default defineAgent({ instructions: setup.instructions, tools });
