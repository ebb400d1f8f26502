// What the words around a number say that it is. The lists cover the languages that desks most often meet.

const CARD =
  "cards?|cc|ccn|pan|visa|master ?card|maestro|amex|american express|discover|diners|jcb|union ?pay|debit|" +
  "\\p{L}*karten?(?:nummer)?|carte|tarjeta|cart[aã]o?|kaart(?:nummer)?|kort(?:nummer)?|kart[ay]|карт[аыуе]";
const OTHER =
  "orders?|tracking|track|imei ?[12]?|meid|iccid|sim|serial|s/n|invoices?|parcels?|packages?|shipments?|" +
  "consignment|waybill|awb|ref|reference|booking|transaction|ticket|rma|sku|ean|upc|gtin|isbn|barcode|iban|" +
  "phone|tel|bestell\\p{L}*|auftrag\\p{L}*|sendung\\p{L}*|rechnung\\p{L}*|commande|suivi|colis|facture|" +
  "pedido|seguimiento|factura|ordine|spedizione|encomenda|ordernummer|заказа?";
const FILLER =
  "numbers?|nos?|nr|num|n[ºo°]|n[uú]m[eé]ro|nummer|ids?|code|is|are|was|ist|lautet|est|es|é|è|it|s";

const CARD_NAME = `(?<!\\p{L})(?:${CARD})(?!\\p{L})|カード番号|カード|卡号|卡|카드`;
const OTHER_NAME = `(?<!\\p{L})(?:${OTHER})|注文番号|追跡番号|订单号?|单号`;
/** Between a label and its number there may be marks, small words, and the earlier numbers of a list. */
const BETWEEN = `(?:[^\\p{L}\\d,]|(?<!\\p{L})(?:${FILLER})(?!\\p{L})|(?<!\\d)\\d{12,},?(?: (?:and|or|und|et|y))?(?!(?<=\\d)\\d))*`;

/** Matches at the end of a text that ends with `words`. */
const endingWith = (words: string): RegExp => new RegExp(`(?<=${words})`, "iuy");
const CARD_WORD = new RegExp(CARD_NAME, "iu");
const LABELS = {
  // In "the card for my order: 4242…", the order is only what the sentence is about.
  topic: endingWith(`\\b(?:for|on|of|with) (?:the|that|this|my|our) (?:${OTHER})(?: is| was| ?:)\\s*`),
  other: endingWith(`(?:${OTHER_NAME})${BETWEEN}`),
  card: endingWith(`(?:${CARD_NAME})${BETWEEN}`),
};
const SENTENCE_END = /^.*[.!?。](?=\s)/s;

/** These names mean a card's code and nothing else. */
export const CODE_NAME = "(?:cvv|cvc|ccv|cvn)2?";
/** These also name the codes of doors, lockers and logins, so they count only beside a card. */
export const LOOSE_CODE_NAME =
  "csc|cid|cv2|(?<!(?:zip|post|postal|area|promo|error|discount|country|sort)[ _-]?)code|" +
  "(?:security|sec|verification) ?(?:code|number|no|digits|value)?|on the back|" +
  "sicherheitscode|pr[uü]f(?:nummer|ziffer)|cryptogramme|c[oó]digo(?: de segur\\p{L}+)?|codice(?: di sicurezza)?|" +
  "セキュリティコード|安全码";

/** `order_id`, `orderId` and `order-id` all become "order id". */
function asWords(text: string): string {
  return text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replaceAll("_", " ");
}

export interface Labels {
  /** What the words just before the number call it. */
  label?: keyof typeof LABELS;
  speaksOfCard: boolean;
}

export function labelsIn(before: string): Labels {
  if (!/\p{L}/u.test(before)) return { speaksOfCard: false };
  const sentence = asWords(before.replace(/\b(no|nr|num|ref)\./gi, "$1").replace(SENTENCE_END, ""));
  const label = (["topic", "other", "card"] as const).find((name) => {
    LABELS[name].lastIndex = sentence.length;
    return LABELS[name].test(sentence);
  });
  return { label, speaksOfCard: CARD_WORD.test(sentence) };
}

const CODE_HEADING = new RegExp(`^\\W*(?:card )?(?:${CODE_NAME}|${LOOSE_CODE_NAME})\\W*$`, "iu");

export function namesCode(heading: string): boolean {
  return CODE_HEADING.test(asWords(heading));
}
