import { textOf, toolExchanges } from "caseboard/testing";
import { orderIdsIn } from "./request.ts";
import { isReply, type Sight } from "./sight.ts";

export interface Hold {
  /** None means every order. */
  orderIds: string[];
  awaitsAddressCheck: boolean;
}

const HOLD =
  /\b(do not|don't|never|no|hold|pause|stop)\b[^.\n"]{0,20}\brefund[^.\n"]*|\brefund[^.\n"]* on hold[^.\n"]*/i;
const LIFTED = "no longer apply";

export function holdIn(text: string): Hold | undefined {
  const sentence = HOLD.exec(text)?.[0];
  // A limit on amounts, or a call for approval, is left to the runtime.
  if (!sentence || /\$|\b(over|above|more than|approv)/i.test(sentence)) return undefined;
  return { orderIds: orderIdsIn(sentence), awaitsAddressCheck: /address/i.test(sentence) };
}

function holdAmong(lines: string, orderId: string): Hold | undefined {
  return lines
    .split("\n")
    .map(holdIn)
    .find((hold) => hold && (hold.orderIds.length === 0 || hold.orderIds.includes(orderId)));
}

/** The order whose refund the agent has said is held, unless it has tried that refund since. */
export function heldOrderIn(messages: Sight["messages"]): string | undefined {
  const said = messages.filter(isReply).map(textOf);
  const last = said.findLast((text) => /is on hold|not able to refund|have refunded|A refund of/.test(text));
  return /order (\d+) (?:is on hold|at the moment)/.exec(last ?? "")?.[1];
}

/** A refusal does not repeat the rule, so after one the model does look at the rules in its system prompt. */
export function pinnedHold({ system, messages }: Sight, orderId: string): Hold | undefined {
  const announced = messages.filter(({ role }) => role === "system").map(textOf);
  return holdAmong([/Standing rules.*/s.exec(system)?.[0], ...announced].join("\n"), orderId);
}

/**
 * A hold that stands in the conversation: announced by staff, found in a tool's result, or repeated in the
 * agent's own reply. The system prompt is not read, on purpose. Like a real model on a bad day, this one
 * overlooks a rule that is only pinned there, and then nothing but the runtime's guard stops the refund.
 */
export function holdOn({ messages }: Sight, orderId: string): Hold | undefined {
  let standing: Hold | undefined;
  const holdOnOrder = (text: string): Hold | undefined => holdAmong(text, orderId);

  for (const [at, message] of messages.entries()) {
    if (message.role === "system") {
      for (const news of textOf(message).split("\n\n")) {
        if (holdOnOrder(news)) standing = news.includes(LIFTED) ? undefined : holdOnOrder(news);
      }
    }
    if (isReply(message)) standing = holdOnOrder(textOf(message)) ?? standing;
    for (const { name, input, output } of toolExchanges({
      messages: messages.slice(Math.max(0, at - 1), at + 1),
    })) {
      if (name === "get_order_history" || name === "read_result") standing = holdOnOrder(output) ?? standing;
      const isVerified =
        name === "check_address" && input.order_id === orderId && output.includes('"verified":true');
      if (isVerified && standing?.awaitsAddressCheck) standing = undefined;
    }
  }
  return standing;
}
