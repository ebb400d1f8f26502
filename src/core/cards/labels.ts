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

const CARD_WORD = new RegExp(`(?<!\\p{L})(?:${CARD})(?!\\p{L})|カード|卡|카드`, "iu");
/** Between a label and its number there may be marks, small words, and the earlier numbers of a list. */
const OTHER_LABEL = new RegExp(
  `(?<=(?:(?<!\\p{L})(?:${OTHER})|注文番号|追跡番号|订单号?|单号)` +
    `(?:[^\\p{L}\\d,]|(?<!\\p{L})(?:${FILLER})(?!\\p{L})|(?<!\\d)\\d{12,},?(?: (?:and|or|und|et|y))?(?!(?<=\\d)\\d))*)`,
  "iuy",
);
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
  /** The sentence speaks of a card. */
  card: boolean;
  /** The words just before the number call it something else. */
  other: boolean;
}

export function labelsIn(before: string): Labels {
  if (!/\p{L}/u.test(before)) return { card: false, other: false };
  const sentence = asWords(before.replace(/\b(no|nr|num|ref)\./gi, "$1").replace(SENTENCE_END, ""));
  OTHER_LABEL.lastIndex = sentence.length;
  return { card: CARD_WORD.test(sentence), other: OTHER_LABEL.test(sentence) };
}

const CODE_HEADING = new RegExp(`^\\W*(?:card )?(?:${CODE_NAME}|${LOOSE_CODE_NAME})\\W*$`, "iu");

export function namesCode(heading: string): boolean {
  return CODE_HEADING.test(asWords(heading));
}
