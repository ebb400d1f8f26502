// Which currency an amount is in, where its own cell does not say.
import { namesApart, wordsOf } from "../../text/words.ts";
import { currencyIn, isCurrency } from "../table/amounts.ts";
import type { Column } from "../table/columns.ts";
import { type Cell, membersOf } from "./cell.ts";

const CURRENCY = /currenc|ccy|^curr?$|w.hrung|devise|moneda|moeda|divisa|[vw]aluta|валюта/;
/** A name that ends by saying that its column is no money, or that says which currency it is in, as "Amount (EUR)" does. */
const OWN_UNIT = /\b(?:qty|quantity|quantite|count|units|weight|menge|anzahl)$|\b(?:usd|eur|gbp)\b/;
const SAMPLED_KEYS = 8;

const lastName = ({ column }: Cell): string => column?.path.split(".").at(-1) ?? "";
const wordsIn = (name: string): string[] => wordsOf(namesApart(name)).filter((word) => /\D/.test(word));
const areCurrencies = (values: string[]): boolean => values.filter(currencyIn).length * 2 > values.length;

export const hasOwnUnit = (cell: Cell): boolean => OWN_UNIT.test(wordsIn(lastName(cell)).join(" "));

let names: Set<string | undefined> | undefined;

/** Such as "zł", "US Dollar" or "yen". */
function isCurrencyWord(value: string): boolean {
  if (!names) {
    const english = new Intl.DisplayNames("en", { type: "currency" });
    names = new Set(Intl.supportedValuesOf("currency").map((code) => wordsIn(english.of(code) ?? "").at(-1)));
  }
  return isCurrency(value) || names.has(wordsIn(value).at(-1)?.replace(/s$/, "") ?? "");
}

/**
 * Either its values or its name may say so. Under such a name any word or short number is a code, but a rate is none.
 * One word alone, such as "Mark", could be anything, and must not pass for the currency of all the amounts.
 */
export function holdsCurrencies(name: string, values: string[]): boolean {
  if (areCurrencies(values)) return true;
  if (values.length === 0 || !values.every((value) => /^(?:\D{1,40}|\d{1,3})$/.test(value))) return false;
  return (
    wordsIn(name).some((word) => CURRENCY.test(word)) || (values.length > 1 && values.every(isCurrencyWord))
  );
}

export function codesOf(values: string[]): Set<string> {
  return new Set(values.map((value) => currencyIn(value) ?? value.toUpperCase()));
}

/**
 * How well a column of currencies speaks for an amount. "Original Currency" speaks for "Original Amount", and a word
 * that the amount's name lacks counts against a column: "Billed Amount Currency" does not speak for "Amount".
 */
export function nearness(name: string, amount: Cell): number {
  const own = wordsIn(lastName(amount));
  return wordsIn(name)
    .filter((word) => !CURRENCY.test(word) && !["code", "id"].includes(word))
    .reduce((sum, word) => sum + (own.includes(word) ? 1 : -2), 0);
}

/** The currency that an amount is filed under, as in {"usd": 10, "jpy": 1000}. One field that is named "all" is none. */
export function filedUnder({ key, parent }: Cell): string {
  if (!parent) return "";
  const currency = typeof key === "string" && currencyIn(key);
  const keys = currency ? Array.from(membersOf(parent).take(SAMPLED_KEYS), ([each]) => String(each)) : [];
  return currency && keys.length > 1 && areCurrencies(keys) ? currency : filedUnder(parent);
}

/** Whether an amount has no row to give its currency: it stands in a bare list, or a function such as `zip` has copied it. */
export const isAdrift = ({ column, parent }: Cell): boolean =>
  parent !== undefined && (!column || column === column.parent?.item);

/** Names a column at or below this one that holds several currencies, if there is one. */
export function mixtureIn(column: Column): string | undefined {
  const values = Array.from(column.values, String);
  if (holdsCurrencies(column.name, values) && codesOf(values).size > 1)
    return `${column.name} holds ${values.join(", ")}, and nothing says which of those each amount is in.`;
  return [...column.fields.values(), ...(column.item ? [column.item] : [])]
    .values()
    .map(mixtureIn)
    .find(Boolean);
}
