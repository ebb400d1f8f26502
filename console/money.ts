// Tools count money in cents, and people do not. A field is known to be in cents by its name or its description.
import { amount, words } from "./format.ts";

const CENTS_NAME = /[ ]?\b(in )?(cents|pence|minor( units)?)$/;
const CENTS_DESCRIPTION = /\b(cents|pence|minor units?)\b/i;

export function isCents(field: string, description = ""): boolean {
  return CENTS_NAME.test(words(field)) || CENTS_DESCRIPTION.test(description);
}

/** `amount_cents` is "amount", since its value is shown as money. */
export function fieldWords(field: string): string {
  return words(field).replace(CENTS_NAME, "") || "amount";
}

export const isCurrency = (code: unknown): code is string =>
  typeof code === "string" && /^[a-z]{3}$/i.test(code);

/** A yen has no decimals, and a dinar has three. Where no currency is named, a cent is a hundredth. */
export function decimalsOf(currency: unknown): number {
  if (!isCurrency(currency)) return 2;
  return (
    new Intl.NumberFormat("en-US", { style: "currency", currency }).resolvedOptions().maximumFractionDigits ??
    2
  );
}

/** The currency is shown only when the call names one, since the runtime does not know the shop's. */
export function money(cents: number, currency?: unknown): string {
  if (!isCurrency(currency)) return amount(cents / 100);
  return (cents / 10 ** decimalsOf(currency)).toLocaleString("en-US", { style: "currency", currency });
}

/** Reads a number as people type one: 30, $30.00, 1,250.50, 1.250,50 or 1 250,50. It throws if unsure. */
export function numberIn(typed: string, decimals = 2): number {
  const text = typed.normalize("NFKC").replace(/[\p{Sc}円\s'’]|^\s*[A-Z]{3}|[A-Z]{3}\s*$/gu, "");
  if (decimals !== 3 && /^-?[1-9]\d{0,2}\.\d{3}$/.test(text))
    throw new Error(
      `“${typed}” can be read in two ways. Write ${text.replace(".", "")}, or use two decimals.`,
    );
  if (/^-?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$/.test(text)) return Number(text.replaceAll(",", ""));
  if (/^-?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d\d?)?$/.test(text))
    return Number(text.replaceAll(".", "").replace(",", "."));
  throw new Error(`“${typed}” is not a number. Write it like 30 or 1,250.50.`);
}

/** An amount as it was typed, in the smallest unit of its currency. */
export function centsIn(typed: string, currency?: unknown): number {
  const decimals = decimalsOf(currency);
  const named = /[¥￥円]/.test(typed) ? "JPY" : /[₩￦]/.test(typed) ? "KRW" : typed.match(/[A-Z]{3}/)?.[0];
  if (!isCurrency(currency) && decimalsOf(named) !== decimals)
    throw new Error(`“${typed}” may not have two decimals. Say which currency it is in.`);
  const cents = numberIn(typed, decimals) * 10 ** decimals;
  if (Math.abs(cents - Math.round(cents)) > 1e-4) throw new Error(`“${typed}” has too many decimals.`);
  return Math.round(cents);
}
