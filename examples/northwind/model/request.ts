/** What a customer's words ask for, as far as a few English patterns can tell. */
export interface Request {
  topic?: Topic;
  orderId?: string;
  amountCents?: number;
  refund?: "wanted" | "withdrawn";
  /** The thing named after "refund the", if any. */
  refundItem?: string;
  isWholeOrder: boolean;
  wantsAddressCheck: boolean;
  wantsPerson: boolean;
  email?: string;
  /** Six digits, which are a code only if the agent has just asked for one. */
  code?: string;
}

/** The first that matches wins. */
const TOPICS = {
  policy:
    /\bpolic(y|ies)\b|\bwarranty\b|^\W*do you\b|\b(can|do) i return\b|\bshipping (cost|fee|free)|how (long|do|does|would|will).*refund|what if.*refund|refund[^.?!]* if\b/,
  refundStatus:
    /\b(where|when|why|status)\b[^.,?!]*\brefund|\b(has|have|did|was) (my|the|you|i|it)( been)? refund|refund status/,
  change: /\b(cancel|replace|exchange|swap)|\b(change|update|new)\b[^.?!]*\baddress/,
  claim: /\b(open|file|make|raise)\b[^.?!]*\bclaim\b/,
  supplier: /\b(supplier|manufactur|batch|factory|defect)/,
  packing: /\bpack(ed|ing|aging)\b/,
  delivery: /\b(driver|carrier|courier|papers|paperwork|signed for|proof of delivery)\b/,
  news: /\b(news|updates?|latest|history)\b/,
  damage: /\b(damage|broke|crack|smash|shatter|dent(ed)?\b|faulty|chipped)/,
  orders: /\b(orders|purchases)\b/,
  status: /\b(order|parcel|package|delivery|track|shipped|arriv)/,
};
export type Topic = keyof typeof TOPICS;

const EMAIL = /[^\s@<(,;:]+@[\w-]+(\.[\w-]+)+/;
const MONEY = /\$\s?(\d[\d,]*(?:\.\d\d?)?)|(\d[\d,]*(?:\.\d\d?)?)\s?(?:dollars|usd)/g;
const REFUND = /\brefund(ed)?\b|money back|reimburse/;
const NOT_A_REFUND =
  /\b((do|did|wo|would|should|must)n'?t|no|not|never|without|instead of|rather than|cancel|stop)( (want|need|issue|give|asking|for|to|be|me|it|an?|any|my|the|really))* (refund|money back)/;
const SECOND_THOUGHTS = /\b(wait|never ?mind|instead|hold on|changed my mind)\b/;
const PERSON =
  /\b(human|(?<!delivery )person|manager|supervisor|representative|operator|colleague|(speak|talk) (to|with))\b/;

export function centsIn(text: string): number | undefined {
  const [match] = text.toLowerCase().matchAll(MONEY);
  return match && Math.round(Number((match[1] ?? match[2])?.replaceAll(",", "")) * 100);
}

/** Numbers that are called an order or, failing that, any of four digits or more that is no sum or date. */
export function orderIdsIn(text: string): string[] {
  const plain = text.normalize("NFKC").toLowerCase().replace(MONEY, "");
  const bare = plain.match(/(?<![\d/-]|line |in )\d{4,20}(?![\d/-]| cents)/g) ?? [];
  const named = [...plain.matchAll(/(?:order(?: number| no\.?)? ?#?|#|ord-)(\d{1,20})/g)].flatMap(
    ([, id]) => id ?? [],
  );
  return named.length > 0 && !/\borders\b/.test(plain) ? named : bare;
}

export function requestIn(typed: string): Request {
  const text = typed.normalize("NFKC").toLowerCase().replaceAll("’", "'").slice(0, 10_000);
  const email = EMAIL.exec(text)?.[0];
  const rest = email ? text.replace(email, "") : text;
  const topic = (Object.keys(TOPICS) as Topic[]).find((name) => TOPICS[name].test(rest));
  const refundAt = topic === "policy" || topic === "refundStatus" ? -1 : rest.search(REFUND);
  const isWithdrawn = NOT_A_REFUND.test(rest) || SECOND_THOUGHTS.test(rest.slice(refundAt));
  return {
    topic,
    orderId: orderIdsIn(rest).at(-1),
    amountCents: centsIn(rest),
    refund: refundAt < 0 ? undefined : isWithdrawn ? "withdrawn" : "wanted",
    refundItem: /refund (?:me )?(?:for |on )?(?:the|my) ([a-z]+(?: (?!in |on |from )[a-z]+)*)/.exec(
      rest,
    )?.[1],
    isWholeOrder: /\b(whole|entire|full|everything)\b/.test(rest),
    wantsAddressCheck:
      topic !== "change" && /\baddress\b/.test(rest) && /\b(check|verif|confirm|right|correct)/.test(rest),
    wantsPerson: PERSON.test(rest),
    email,
  };
}
