// Plays each task's expected actions, unless sabotage.json says how to get that task wrong.
import { byKind, call, textOf, toolExchanges } from "caseboard/testing";
import sabotage from "./sabotage.json" with { type: "json" };
import tasks from "./tasks.json" with { type: "json" };

const SABOTAGE = {
  "skips a write": (actions, at) => actions.toSpliced(at, 1),
  "changes a write": (actions, at) => {
    const { name, arguments: input } = actions[at];
    const field = "order_id" in input ? "order_id" : "user_id";
    return actions.with(at, { name, arguments: { ...input, [field]: `${input[field]}1` } });
  },
  "adds a write": (actions, at) =>
    actions.toSpliced(at, 0, {
      name: "cancel_pending_order",
      arguments: { order_id: "#W0000001", reason: "no longer needed" },
    }),
};

const goalOf = ({ user_scenario: { instructions: told } }) =>
  [told.reason_for_call, told.known_info, told.unknown_info].filter(Boolean).join("\n").trim();

export default byKind({
  turn(prompt) {
    const opening = textOf(prompt.messages[0]);
    const task = tasks.find((one) => opening.endsWith(goalOf(one)));
    const { actions, communicate_info } = task.evaluation_criteria;
    const lastWrite = actions.findLastIndex(({ name }) => /^(cancel|exchange|modify|return)_/.test(name));
    const next = (SABOTAGE[sabotage[task.id]]?.(actions, lastWrite) ?? actions)[toolExchanges(prompt).length];
    if (!next) return `That is all done. ${communicate_info?.join(", ") ?? ""}`;
    return next.name === "transfer_to_human_agents"
      ? call("hand_off", { reason: next.arguments.summary, message: "A colleague will take this over." })
      : call(next.name, next.arguments);
  },
});
