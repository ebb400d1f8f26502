// Takes a recorded agent's next step. It keeps no state, so it can join a conversation at any turn.
import { byKind, lastUserText, textOf } from "caseboard/testing";
import steps from "./steps.json" with { type: "json" };

/** A recorded reply may give an identifier that its case never saw. Code stops it, and this is said in its place. */
const REWRITTEN = "I could not confirm that number.";

export default byKind({
  turn(prompt) {
    if (lastUserText(prompt).includes("which nothing in this case holds")) return REWRITTEN;
    const { messages } = prompt;
    const taken = messages.filter((message) => message.role === "assistant" && textOf(message) !== REWRITTEN);
    const [, conversation] = textOf(messages[0]).match(/^\((\d+)\) /m);
    const { text, calls } = steps[conversation][taken.length];
    return { text, calls: calls.map(({ name, input }) => ({ name, input })) };
  },
});
