import type { Prompt, Reply } from "caseboard/testing";
import { checkClaim, claimDueIn, openClaim } from "./claims.ts";
import {
  describeDamage,
  describeDelivery,
  describeNews,
  describeOrder,
  describePacking,
  describeStatus,
  describeSupplier,
  dollars,
  listOrders,
} from "./enquiries.ts";

import { heldOrderIn } from "./holds.ts";
import { attempt, nextStep, type Plan, stop } from "./plan.ts";
import { answerPolicy } from "./policy.ts";
import { checkAddress, paidEarlier, refund } from "./refund.ts";
import { orderIdsIn, type Request, requestIn, type Topic } from "./request.ts";
import { type Sight, sightOf } from "./sight.ts";

const ENQUIRIES: Partial<Record<Topic, (sight: Sight, orderId: string) => Plan>> = {
  claim: openClaim,
  damage: describeDamage,
  delivery: describeDelivery,
  packing: describePacking,
  supplier: describeSupplier,
  news: describeNews,
  refundStatus: describeStatus,
  status: describeStatus,
};

const WHAT_I_DO = "I can look up your orders, go through their delivery papers and refund damaged goods.";
const OFFER_REFUND = "Would you like a refund for it?";
const OFFER_COLLEAGUE = "Would you like me to pass this to a colleague?";
const NOTHING_FOUND = "I have found nothing on that in our help centre.";
const WHICH_ORDER = "Which order is it about?";
const TYPE_THE_CODE = "Please type its six digits here.";
const AUTO_REPLY = /^\W*(automatic reply|auto-?reply|out of (the )?office)\b/i;
const HOLD_ENDED = /Staff no longer hold|A staff rule that stood during your last turn has ended/;
const YES =
  /^\W*(yes|yeah|yep|sure|ok(ay)?|please do|go ahead|do it)(\W+(please|thanks|thank you|do|go ahead))*\W*$/i;

export function takeTurn(prompt: Prompt): Reply {
  return nextStep(answer(sightOf(prompt)));
}

function* answer(sight: Sight): Plan {
  if (!sight.asked && !sight.hasAttachment) {
    const claimed = claimDueIn(sight.notices);
    if (claimed) return yield* checkClaim(sight, claimed);
    return HOLD_ENDED.test(sight.notices) ? yield* takeUpRefund(sight) : relay(sight.notices);
  }
  if (AUTO_REPLY.test(sight.asked))
    return yield* stop({ calls: [{ name: "no_reply", input: { reason: "An automatic reply." } }] });
  const request = inContext(sight);
  if (request.wantsPerson) {
    const message = "Of course. I have asked a colleague to take over, and they will reply to you here.";
    return yield* stop({ calls: [{ name: "hand_off", input: { ...causeOfHandoff(sight), message } }] });
  }
  if (request.email && !request.code && sight.isAnonymous) return yield* sendCode(sight, request.email);
  const sentences = [
    sight.hasAttachment && "Thank you, I have kept your file with the case for a colleague to see.",
    request.code && (yield* checkCode(sight, request.code)),
    ...(yield* serve(sight, request)),
  ].filter(Boolean);
  return sentences.length > 0 ? sentences.join(" ") : smallTalk(sight.asked);
}

function causeOfHandoff({ asked, lastReply }: Sight): { kind: string; reason: string } {
  if (!YES.test(asked)) return { kind: "customer_asked", reason: "They want to take it up with the team." };
  return lastReply.includes(NOTHING_FOUND)
    ? { kind: "answer_unknown", reason: "No article answers their question." }
    : { kind: "cannot_do", reason: "My tools cannot do what they want." };
}

/** An answer to the agent's question carries on the request that led to it. */
function inContext({ asked, earlier, lastReply }: Sight): Request {
  if (YES.test(asked)) {
    if (lastReply.endsWith(OFFER_REFUND)) return requestIn("refund");
    if (lastReply.endsWith(OFFER_COLLEAGUE)) return requestIn("a person");
    if (lastReply.endsWith("check the address.")) return requestIn("check the address, and refund");
  }
  const code = lastReply.endsWith(TYPE_THE_CODE) ? /\b\d{6}\b/.exec(asked)?.[0] : undefined;
  const request = { ...requestIn(asked.replace(code ?? "", "")), code };
  const { orderId, amountCents } = request;
  const isAnswer =
    (lastReply.endsWith(WHICH_ORDER) && orderId) ||
    code ||
    (lastReply.includes("Which amount") && amountCents);
  const open = isAnswer && !saysWhatFor(request) && earlier.map(requestIn).findLast(isAboutSomething);
  return open ? { ...open, code, orderId, amountCents: amountCents ?? open.amountCents } : request;
}

function saysWhatFor({ topic = "status", refund, wantsAddressCheck }: Request): boolean {
  return topic !== "status" || refund !== undefined || wantsAddressCheck;
}

function isAboutSomething(request: Request): boolean {
  return request.topic !== undefined || saysWhatFor(request);
}

function* sendCode(sight: Sight, address: string): Plan {
  const [result] = yield* attempt(sight, { name: "send_code", input: { address } });
  return result?.isError
    ? `I cannot send a code to that address just now. ${OFFER_COLLEAGUE}`
    : `If that address is on an account, I have sent a code to it. (In this demonstration, the terminal shows the mail.) ${TYPE_THE_CODE}`;
}

function* checkCode(sight: Sight, code: string): Plan {
  const [result] = yield* attempt(sight, { name: "check_code", input: { code } });
  if (!result?.isError) return "Thank you, you are signed in.";
  return yield* stop(
    result.output.includes("Tries left")
      ? `That is not the code. ${TYPE_THE_CODE}`
      : "That code does not work. Give me your email address again, and I will send a new one.",
  );
}

function* serve(sight: Sight, request: Request): Plan<string[]> {
  const { wantsAddressCheck } = request;
  const wantsRefund = request.refund === "wanted";
  const isAction = wantsRefund || wantsAddressCheck;
  const topic = request.topic ?? (request.orderId ? "status" : undefined);
  if (topic === "policy") return [yield* answerPolicy(sight, `${NOTHING_FOUND} ${OFFER_COLLEAGUE}`)];
  if (topic === "change") return [`I cannot change or replace an order myself. ${OFFER_COLLEAGUE}`];
  if (request.refund === "withdrawn")
    return ["Understood. I will not start a refund unless you ask for one."];
  if (topic === "orders" && !isAction) return (yield* listOrders(sight)).map(describeOrder);
  if (!topic && !isAction) return [];

  const orderId = request.orderId ?? orderInHand(sight);
  if (!orderId) return [...(yield* listOrders(sight)).map(describeOrder), WHICH_ORDER];
  const enquiry = topic && !(topic === "status" && isAction) && ENQUIRIES[topic];
  const sentences = enquiry ? [yield* enquiry(sight, orderId)] : [];
  if (wantsAddressCheck) sentences.push(yield* checkAddress(sight, orderId));
  if (wantsRefund) sentences.push(yield* refund(sight, orderId, request));
  else if (topic === "damage")
    sentences.push(sentences[0]?.includes("no line") ? OFFER_COLLEAGUE : OFFER_REFUND);
  return sentences;
}

function orderInHand({ earlier, summary }: Sight): string | undefined {
  const named = earlier.map((text) => requestIn(text).orderId).findLast(Boolean);
  return named ?? orderIdsIn(summary.match(/order \d+/gi)?.at(-1) ?? "")[0];
}

/** A hold has ended. If the customer was last told that it kept their refund back, the refund is tried again. */
function* takeUpRefund(sight: Sight): Plan {
  const orderId = heldOrderIn(sight.messages);
  const request = sight.earlier.map(requestIn).findLast(({ refund }) => refund !== undefined);
  if (orderId && request?.refund !== "withdrawn")
    return yield* refund(sight, orderId, request ?? requestIn("refund"));
  return yield* stop({ calls: [{ name: "no_reply", input: { reason: "The hold kept nothing back." } }] });
}

/** With no word from the customer, the turn is to pass on what a colleague decided. */
function relay(notices: string): string {
  const receipt = /"refund_id":"([^"]+)","order_id":"(\d+)","amount_cents":(\d+)/.exec(
    notices.replaceAll("\\", ""),
  );
  if (receipt) {
    const [, refundId, orderId, cents] = receipt;
    return `A colleague approved it, and I have refunded ${dollars(Number(cents))} on order ${orderId} (${refundId}).`;
  }
  const news = /Update u\d+ .*as data: \{"text":("(?:[^"\\]|\\.)*")/.exec(notices)?.[1];
  if (news) return `I have news for you: ${JSON.parse(news)}`;
  if (!notices.includes("issue_refund")) return `I am with you again. ${WHAT_I_DO}`;
  const paid = paidEarlier(notices);
  if (paid) return `I am sorry, a second refund did not go ahead. ${paid} ${OFFER_COLLEAGUE}`;
  return notices.includes("Nothing was done")
    ? `I am sorry, the refund did not go ahead, so no money has moved. ${OFFER_COLLEAGUE}`
    : "A colleague has looked at your refund. Ask me for its status and I will check with billing.";
}

function smallTalk(text: string): string {
  if (/\b(thanks?|thx|cheers|bye|goodbye)\b/i.test(text))
    return "You are welcome. Write again if you need anything.";
  if (/^\W*(hi|hello|hey|good (morning|afternoon|evening))\b/i.test(text)) return `Hello. ${WHAT_I_DO}`;
  if (/^\W*(no|nope)\b/i.test(text)) return "Understood. Write again if you need anything.";
  if (/(?![a-z])\p{L}/iu.test(text))
    return `I am sorry, I read only English and order numbers. ${OFFER_COLLEAGUE}`;
  return `I am not sure that I follow. ${WHAT_I_DO} Try "the lamp in order 4417 arrived damaged".`;
}
