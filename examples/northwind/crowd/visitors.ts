// Made-up customers, for filling a desk. Each is a pure function of their number.
import { type Dice, diceFor } from "../shop/dice.ts";

/** One thing that happens in a visitor's case. The agent answers each message before the next comes. */
export type Turn =
  | { says: string; photo?: true }
  | { by: string; replies: string }
  | { by: string; does: "handoff" | "close" | "approve" | "deny" }
  | { by: string; holds: string };

export interface Visitor {
  customerId?: string;
  subject?: string;
  mode?: "draft";
  metadata: Record<string, string>;
  turns: Turn[];
}

export const TEAM = {
  Sam: "supervisor",
  Priya: "supervisor",
  Jonas: "staff",
  "Mei Lin": "staff",
  Tomás: "staff",
};

const NAMES =
  "ada bo chidi dara emil farah gus hana ivo jun kofi lena mateo noor olga pavel rosa sven tariq yuki".split(
    " ",
  );
const COMPANIES = [
  "Harbor Hotel",
  "Café Müller",
  "Juniper Interiors",
  "Quay Offices",
  "Дом и Свет",
  "明月家具",
];
const TIERS = ["standard", "standard", "trade", "gold"];

const DAMAGE = [
  "Order 4417 arrived and the lamp is damaged.",
  "The glass shade in order 4417 is cracked.",
  "Hi, something in order 4417 came broken. What can you do?",
];
const QUESTIONS = [
  "Where is order 4417?",
  "Can you list my orders?",
  "What is your refund policy?",
  "Any news on order 4417?",
  "Has my refund for order 4417 come through?",
];
const FOR_A_PERSON = [
  "I would like to speak to a person about our trade account.",
  "Your driver scraped our front door. I want a manager.",
  "Can I talk to someone about forty stools for a restaurant opening in March? We would need them in two deliveries, the first before the fitters come, and I would rather not explain it all twice.",
  "The invoice has the wrong VAT number. A human, please.",
  "Die Rechnung stimmt nicht. Bitte einen Manager!",
  "Посылка не пришла, позовите оператора (operator).",
  "我的台灯还没到，请转人工 (human)。",
  "أريد التحدث إلى موظف (human)",
];
const REPLIES = [
  "I am sorry about that. I am looking into it now, and will write again within the hour.",
  "Thanks for waiting. Here is what happens next:\n\n- I send a **corrected invoice** today\n- our depot rings you tomorrow",
  "Could you send me a photo, and the number on the carton?",
];
const NUDGES = ["Anyone there?", "Hello? It has been a while.", "Thank you. When can I expect that?"];

function stories(dice: Dice): Turn[][] {
  const by = dice.pick(Object.keys(TEAM));
  const supervisor = dice.pick(["Sam", "Priya"]);
  const damage = { says: dice.pick(DAMAGE) };
  const question = { says: dice.pick(QUESTIONS) };
  const person = { says: dice.pick(FOR_A_PERSON) };
  const reply = { by, replies: dice.pick(REPLIES) };
  const large = { says: `Please refund $${dice.between(51, 900) * 10} on order 4417.` };
  return [
    [question],
    [question, { says: "Thanks, bye." }, { by, does: "close" }],
    [damage, { says: "Yes please." }],
    [damage, { says: "Yes please." }, { by, does: "close" }],
    [{ says: "", photo: true }],
    [damage, { says: "Here it is.", photo: true }, { by, does: "handoff" }],
    [person],
    [person, { says: dice.pick(NUDGES) }],
    [person, reply],
    [person, reply, { says: dice.pick(NUDGES) }],
    [person, reply, { by, does: "close" }],
    [large],
    [damage, large, { says: "How long will that take?" }],
    [large, { by: supervisor, does: "approve" }],
    [large, { by: supervisor, does: "deny" }],
    [
      damage,
      { by, holds: "Do not refund order 4417 until the address check passes." },
      { says: "Refund the lamp, please." },
    ],
  ];
}

export function visitor(number: number): Visitor {
  const dice = diceFor(`visitor ${number}`);
  const all = stories(dice);
  const turns = all[number % all.length] ?? [];
  const isAnonymous = turns.length === 1 && dice.between(1, 5) === 1;
  return {
    customerId: isAnonymous ? undefined : `${dice.pick(NAMES)}-${number}`,
    subject: dice.between(1, 6) === 1 ? `Re: your order, ref. PO-${dice.between(20_000, 29_999)}` : undefined,
    mode: turns.every((turn) => "says" in turn) && dice.between(1, 6) === 1 ? "draft" : undefined,
    metadata: { company: dice.pick(COMPANIES), tier: dice.pick(TIERS) },
    turns,
  };
}
