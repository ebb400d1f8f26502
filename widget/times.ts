// Times and days in the reader's own time zone. The browser has the words for them, so a page need not translate any.
import { DAY_MS } from "../src/core/limits.ts";

export interface Times {
  time(at: string): string;
  /** "Today", "Yesterday" or the date. */
  day(at: string): string;
}

/** The page gives the language. If the browser has a variety of it, such as en-GB, that decides the order and the clock. */
function localeFor(language: string): string | undefined {
  try {
    const [given] = Intl.getCanonicalLocales(language);
    return navigator.languages.find((own) => own.startsWith(`${given}-`)) ?? given;
  } catch {
    // The page has no language, or misspells it.
    return undefined;
  }
}

export function timesIn(language: string): Times {
  const locale = localeFor(language);
  const clock = new Intl.DateTimeFormat(locale, { timeStyle: "short" });
  const calendar = new Intl.DateTimeFormat(locale, { dateStyle: "long" });
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
  const midnightOf = (date: Date): number => date.setHours(0, 0, 0, 0);
  return {
    time: (at) => clock.format(new Date(at)),
    day(at) {
      const days = Math.round((midnightOf(new Date(at)) - midnightOf(new Date())) / DAY_MS);
      return days === 0 || days === -1 ? relative.format(days, "day") : calendar.format(new Date(at));
    },
  };
}
