const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const money = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { style: "long" });

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export const figure = (value: number): string => whole.format(value);
export const amount = (value: number): string => money.format(value);
export const short = (value: number): string => compact.format(value);
export const percent = (part: number, total: number): string => `${figure(total && (100 * part) / total)}%`;

export function count(value: number, noun: string): string {
  return `${figure(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** A step costs a fraction of a cent, so small sums keep more places. */
export function dollars(value: number): string {
  return `$${value === 0 || value >= 1 ? amount(value) : value.toFixed(value >= 0.1 ? 3 : 4)}`;
}

export function fromNow(time: string): string {
  const ms = Date.parse(time) - Date.now();
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  return unit ? relative.format(Math.round(ms / unit[1]), unit[0]) : ms > 5_000 ? "in a moment" : "just now";
}

/** How long something has lasted, such as "2 h 5 min". */
export function lasted(since: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(since)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "<1 min" : `${minutes} min`;
  return minutes < 48 * 60
    ? `${Math.floor(minutes / 60)} h ${minutes % 60} min`
    : count(Math.floor(minutes / 1_440), "day");
}

export function exactly(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
}

/** A name from code as words: `order_id` and `orderId` are both "order id". */
export function words(name: string): string {
  return name
    .replace(/(?<=[a-z\d])[A-Z]+/g, (start) => ` ${start.toLowerCase()}`)
    .replace(/[_.]+/g, " ")
    .trim();
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The same for "Zoë" and "zoe", for comparing what people type. */
export function plainly(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Indents JSON, unless parsing would alter it, as it does a long number. Any other text is left as it is. */
export function pretty(text: string): string {
  const value = parsed(text);
  return JSON.stringify(value) === text ? JSON.stringify(value, null, 2) : text;
}
