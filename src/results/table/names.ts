// What the name of a column says about its numbers.

const LABEL =
  /(?:^| )(?:ids?|no|nr|num|number|zip|postcode|code|phone|ref|reference|account|sku|ean|upc|iban|key|line|index|year|month|day|date|time|timestamp|at|created|updated|floor|version)$|nummer$/;
const QUANTITY = /qty|quantit|weight|mass|volume|length|duration|usage|menge|anzahl|gewicht|poids|cantidad/i;

/** A name in lower case, with spaces between its words: `orderId` is "order id". */
export const wordsOf = (name: string): string =>
  name
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()
    .toLowerCase();

/** Whether its digits are no quantity, as with an id or a postcode. */
export const isLabel = (name: string): boolean => LABEL.test(wordsOf(name));

export const isQuantity = (name: string): boolean => QUANTITY.test(name);

export function isMoney(name: string): boolean {
  return (
    /amount|amt|total|price|cost|cents|paid|debit|credit|deposit|withdrawal|betrag|montant|importe|сумма/i.test(
      name,
    ) && !/qty|quantity|items|count\b/i.test(name)
  );
}
