import {
  ANY_ORDER,
  DAY_FIRST,
  MAX_CELL_CHARS,
  MONTH_FIRST,
  type Reading,
  tidied,
  YEAR_FIRST,
} from "./cells.ts";
import type { Scalar } from "./tree.ts";

export interface Moment {
  /** The date and time as the cell gives them, in ISO 8601 and only as exact as it is: "2026-11" is a month. */
  local: string;
  offsetMinutes?: number;
}

const LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "ru"];
/** Hours from UTC. A name that several zones share, such as IST, is not here, so its cell is not read. */
const ZONES: Record<string, number> = {
  ...{ Z: 0, UTC: 0, GMT: 0, BST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, MSK: 3, JST: 9, AEST: 10, AEDT: 11 },
  ...{ EST: -5, EDT: -4, CST: -6, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7 },
};
const TIME =
  /(?:T|,? (?:at |- )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?([a-z]{1,4})? ?(?:([+-])(\d\d?):?(\d\d)?)?(?: ?[[(].*)?$/i;

const bare = (word: string): string => word.normalize("NFD").replace(/\P{L}/gu, "").toLowerCase();
const padded = (value: number | string, digits = 2): string => String(value).padStart(digits, "0");

let names: Map<string, number> | undefined;

/** The number of a month's name, 0 for a weekday's or a filler such as "de", and otherwise undefined. */
function monthNamed(word: string): number | undefined {
  if (!names) {
    names = new Map(["st", "nd", "rd", "th", "er", "of", "de", "г"].map((filler) => [filler, 0]));
    for (const part of ["weekday", "month"]) {
      for (const [language, style] of LANGUAGES.flatMap((each) => ["long", "short"].map((s) => [each, s]))) {
        const format = new Intl.DateTimeFormat(language, { [part]: style, day: "numeric", timeZone: "UTC" });
        for (let month = 1; month <= 12; month++) {
          const parts = format.formatToParts(Date.UTC(2001, month - 1, 15));
          const name = bare(parts.find(({ type }) => type === part)?.value ?? "");
          if (name) names.set(name, part === "month" ? month : 0);
        }
      }
    }
    names.set("mrz", 3);
  }
  return names.get(bare(word));
}

function dayOf(year: string, month: number | string, day?: string): string | undefined {
  // A year such as 2569 belongs to another calendar, and is not read.
  if (!/^(?:19|2[0-29]|99)?\d\d$/.test(year) || (day?.length ?? 0) > 2 || String(month).length > 2)
    return undefined;
  const fullYear = year.length > 2 ? Number(year) : Number(year) + (Number(year) < 50 ? 2000 : 1900);
  const date = new Date(Date.UTC(fullYear, Number(month) - 1, Number(day ?? 1)));
  if (date.getUTCMonth() !== Number(month) - 1) return undefined;
  return `${fullYear}-${padded(month)}${day ? `-${padded(day)}` : ""}`;
}

function daysIn(text: string): Reading<string | undefined>[] {
  const sure = (value: string | undefined): Reading<string | undefined>[] => [{ under: ANY_ORDER, value }];
  const iso = /^(\d{4})(?:[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?|[-/](\d\d))$/.exec(text);
  if (iso) return sure(dayOf(iso[1] ?? "", iso[2] ?? iso[4] ?? "", iso[3]));

  const [, a = "", mark, b = "", c = ""] = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d|\d{4})$/.exec(text) ?? [];
  if (mark) {
    // With slashes or dots the year seldom leads, so a slip such as 31/02/26 is not taken for a day in 2031.
    const mayLeadWithYear = text.length === 8 && c.length === 2 && (mark === "-" || dayOf(c, b, a));
    return [
      { under: DAY_FIRST, value: dayOf(c, b, a), isUsual: mark === "." },
      { under: MONTH_FIRST, value: dayOf(c, a, b) },
      { under: YEAR_FIRST, value: mayLeadWithYear ? dayOf(a, b, c) : undefined },
    ];
  }

  const [first = "", second, ...more] = text.match(/\d+/g) ?? [];
  if (more.length > 0 || first.length > 4) return [];
  // A name and a number, such as "Customer 5512", is no month. Ruling it out saves loading the months' names.
  if (!second && !/^(?:19|20)\d\d$/.test(first)) return [];
  const words = text.match(/\p{L}+/gu)?.map(monthNamed) ?? [];
  const month = words.findLast(Boolean);
  if (!month || words.includes(undefined)) return [];
  if (first.length === 4) return sure(dayOf(first, month, second));
  const endingInYear = dayOf(second ?? "", month, first);
  if (!/^\d\d\D+\d\d$/.test(text)) return sure(endingInYear);
  // The month is named, so "26-Jan-15" says nothing of whether other dates put the day or the month first.
  return [
    { under: DAY_FIRST | MONTH_FIRST, value: endingInYear },
    { under: YEAR_FIRST, value: dayOf(first, month, second) },
  ];
}

/** The dates that a cell can stand for. There are two when it is like "12/05/2026", and none when it is no date. */
export function datesIn(cell: Scalar): Reading<Moment>[] {
  if (typeof cell !== "string" || cell.length < 6 || cell.length > MAX_CELL_CHARS || !/\d\d/.test(cell))
    return [];
  const text = tidied(cell);
  const time = text.includes(":") ? TIME.exec(text) : null;
  const [, hour, minute, second = "00", fraction = "", half, zone, sign, hours, minutes = 0] = time ?? [];
  const hour24 = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const zoneHours = zone ? ZONES[zone.toUpperCase()] : undefined;
  if (hour24 > 23 || Number(minute) > 59 || Number(second) > 59 || (zone && zoneHours === undefined))
    return [];
  const clock = time ? `T${padded(hour24)}:${minute}:${second}.${fraction.padEnd(3, "0").slice(0, 3)}` : "";
  const offsetMinutes = sign
    ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes))
    : zoneHours && zoneHours * 60;
  return daysIn(text.slice(0, time?.index)).flatMap(({ value, ...reading }) =>
    value ? [{ ...reading, value: { local: value + clock, offsetMinutes } }] : [],
  );
}

/** The date that a bare number means when it stands beside one: a year, 20261120, Unix time or a spreadsheet's day. */
export function dateOfNumber(cell: Scalar): Moment | undefined {
  const text = String(cell).trim();
  if (/^(?:19|20)\d\d$/.test(text)) return { local: text };
  if (/^\d{8}$/.test(text)) return datesIn(text.replace(/(....)(..)/, "$1-$2-"))[0]?.value;
  const at = (ms: number): string => new Date(ms).toISOString().slice(0, -1);
  if (/^[2-6]\d{4}(?:\.\d+)?$/.test(text))
    return { local: at(Math.round((Number(text) - 25_569) * 86_400) * 1000) };
  const [, seconds, milliseconds] =
    /^(\d{9,10}(?:\.\d+)?)$|^(?:\/Date\()?(\d{12,13})(?:\)\/)?$/.exec(text) ?? [];
  const ms = Number(milliseconds ?? Number(seconds) * 1000);
  return Number.isNaN(ms) ? undefined : { local: at(ms), offsetMinutes: 0 };
}

export function instantOf({ local, offsetMinutes = 0 }: Moment): number {
  return Date.parse(local.includes("T") ? `${local}Z` : local) - offsetMinutes * 60_000;
}

/** Two times with offsets compare as instants. Otherwise the less exact one decides, so noon equals its own day. */
export function compareMoments(left: Moment, right: Moment): number {
  if (left.offsetMinutes !== undefined && right.offsetMinutes !== undefined)
    return instantOf(left) - instantOf(right);
  const [a, b] = [left.local.slice(0, right.local.length), right.local.slice(0, left.local.length)];
  return a < b ? -1 : Number(a > b);
}
