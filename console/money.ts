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

/** The currency is shown only when the call names one, since the runtime does not know the shop's. */
export function money(cents: number, currency?: unknown): string {
  if (typeof currency !== "string" || !/^[a-z]{3}$/i.test(currency)) return amount(cents / 100);
  const format = new Intl.NumberFormat("en-US", { style: "currency", currency });
  return format.format(cents / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 2));
}

/** Reads a number as people type one: 30, $30.00, 1,250.50, 1.250,50 or 1 250,50. It throws if unsure. */
export function numberIn(typed: string): number {
  const text = typed.normalize("NFKC").replace(/[\p{Sc}\s'’]|^\s*[A-Z]{3}|[A-Z]{3}\s*$/gu, "");
  if (/^-?[1-9]\d{0,2}\.\d{3}$/.test(text))
    throw new Error(
      `“${typed}” can be read in two ways. Write ${text.replace(".", "")}, or use two decimals.`,
    );
  if (/^-?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$/.test(text)) return Number(text.replaceAll(",", ""));
  if (/^-?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d\d?)?$/.test(text))
    return Number(text.replaceAll(".", "").replace(",", "."));
  throw new Error(`“${typed}” is not a number. Write it like 30 or 1,250.50.`);
}

export function centsIn(typed: string): number {
  const cents = numberIn(typed) * 100;
  if (Math.abs(cents - Math.round(cents)) > 1e-4) throw new Error(`“${typed}” has more than two decimals.`);
  return Math.round(cents);
}
