// Takes a recorded agent's next step. It keeps no state, so it can join a conversation at any turn.
import { byKind, textOf } from "caseboard/testing";
import steps from "./steps.json" with { type: "json" };

export default byKind({
  turn({ messages }) {
    const [, conversation] = textOf(messages[0]).match(/^\((\d+)\) /m);
    const { text, calls } = steps[conversation][messages.filter(({ role }) => role === "assistant").length];
    return { text, calls: calls.map(({ name, input }) => ({ name, input })) };
  },
});
