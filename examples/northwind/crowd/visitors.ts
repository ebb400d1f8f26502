// Made-up customers, for filling a desk. Each is a pure function of their number.
import { type Dice, diceFor } from "../shop/dice.ts";

/** One thing that happens in a visitor's case. The agent answers each message before the next comes. */
export type Turn =
  | { says: string; photo?: true }
  | { rates: number }
  | { by: string; replies: string }
  | { by: string; edits: string }
  | { by: string; does: "handoff" | "close" | "approve" | "deny" }
  | { by: string; holds: string };

export interface Visitor {
  customerId?: string;
  subject?: string;
  mode?: "draft";
  metadata: Record<string, string>;
  turns: Turn[];
  /** When the case opens, and how long staff take over each thing that they do. */
  minutesAgo: number;
  staffMinutes: number;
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
/** What the help centre does not say, and what the team answers. */
const GAPS = [
  ["Do you offer gift wrapping?", "We wrap any item in recycled paper for $4, and add a card for free."],
  ["Do you offer gift wrapping?", "Yes! We wrap any item for $4. Our packers add a card for free."],
  ["Do you deliver to Norway?", "Not yet, I am afraid. We deliver only within the United States and Canada."],
  ["Do you assemble wardrobes?", "We assemble wardrobes and beds on delivery, for $60 each."],
  ["Do you have a showroom?", "Let me find out for you."],
  ["Do you send fabric samples?", "We post up to five fabric samples for free."],
] as const;
const CORRECTED = {
  says: "What does the warranty cover?",
  edits: "Furniture has a warranty of five years. We cover outdoor furniture for three years.",
};
const DAYS = 6;
const NUDGES = ["Anyone there?", "Hello? It has been a while.", "Thank you. When can I expect that?"];

type Story = Pick<Visitor, "turns" | "mode"> & { isRecent?: true };

function stories(dice: Dice): Story[] {
  const by = dice.pick(Object.keys(TEAM));
  const supervisor = dice.pick(["Sam", "Priya"]);
  const damage = { says: dice.pick(DAMAGE) };
  const question = { says: dice.pick(QUESTIONS) };
  const person = { says: dice.pick(FOR_A_PERSON) };
  const nudge = { says: dice.pick(NUDGES) };
  const yes = { says: "Yes please." };
  const reply = { by, replies: dice.pick(REPLIES) };
  const large = { says: `Please refund $${dice.between(51, 900) * 10} on order 4417.` };
  const [says, replies] = dice.pick(GAPS);
  const close = { by, does: "close" } as const;
  const [pleased, mixed] = [{ rates: dice.pick([4, 5, 5]) }, { rates: dice.between(1, 5) }];
  const hold = { by, holds: "Do not refund order 4417 until the address check passes." };

  const ended: Turn[][] = [
    [question],
    [question, pleased, close],
    [question, { says: "Thanks, bye." }, close],
    [{ says: "What is your returns policy?" }, pleased, close],
    [{ says: "What does the warranty cover?" }, { says: "Thanks!" }, pleased, close],
    [{ says: "Can I return a rug?" }, close],
    [question, question, pleased, close],
    [damage, yes],
    [damage, yes, pleased, close],
    [{ says: "", photo: true }],
    [{ says }, mixed, close],
    [{ says }, yes, { by, replies }, mixed, close],
    [{ says: "Please cancel order 4417." }, yes, reply, close],
    [person, reply],
    [person, reply, mixed, close],
    [large, { by: supervisor, does: "approve" }, pleased],
    [large, { by: supervisor, does: "deny" }, { rates: dice.between(1, 3) }],
    [damage, hold, { says: "Refund the lamp, please." }],
  ];
  const drafts: Turn[][] = [
    [question, { by, does: "approve" }, close],
    dice.pick<Turn[]>([
      [{ says: CORRECTED.says }, { by, edits: CORRECTED.edits }, close],
      [question, { by, does: "deny" }, reply],
    ]),
  ];
  // A team that left these for days would have other worries, so they are all from the last hours.
  const waiting: Turn[][] = [
    dice.pick([[person], [person, nudge], [person, reply, nudge]]),
    dice.pick([[large], [damage, large, { says: "How long will that take?" }]]),
    dice.pick<Turn[]>([
      [{ says }, yes],
      [damage, { says: "Here it is.", photo: true }, { by, does: "handoff" }],
    ]),
  ];
  return [
    ...waiting.map((turns): Story => ({ turns, isRecent: true })),
    { turns: [question], mode: "draft", isRecent: true },
    ...drafts.map((turns): Story => ({ turns, mode: "draft" })),
    ...ended.map((turns) => ({ turns })),
  ];
}

export function visitor(number: number): Visitor {
  const dice = diceFor(`visitor ${number}`);
  const all = stories(dice);
  const { turns, mode, isRecent } = all[number % all.length] as Story;
  const isAnonymous = turns.length === 1 && dice.between(1, 5) === 1;
  return {
    customerId: isAnonymous ? undefined : `${dice.pick(NAMES)}-${number}`,
    subject: dice.between(1, 6) === 1 ? `Re: your order, ref. PO-${dice.between(20_000, 29_999)}` : undefined,
    mode,
    metadata: { company: dice.pick(COMPANIES), tier: dice.pick(TIERS) },
    turns,
    minutesAgo: dice.between(5, isRecent ? 180 : DAYS * 24 * 60),
    staffMinutes: dice.pick([1, 3, 8, 20, 75]),
  };
}
