// A site generator works out things that its source only hints at. This finds them by their form, whichever generator it
// is, so that they are left out and named, and never guessed.

import { type Fields, isFields } from "../../core/json.ts";
import { isNo, said } from "./audience.ts";

export const LEFT_OUT = "[A part of the published page is missing here.]";
const CODE = /^ {0,3}(?<fence>```|~~~).*?^ {0,3}\k<fence>|`[^`\n]+`/;
/** A tag with what it encloses, where it has an end: `{% if %}…{% endif %}`, `{{< note >}}…{{< /note >}}`. */
const TEMPLATE_TAGS = [
  /\{%-? *(?<block>\w+)[^\n]*?%\}(?:.*?\{%-? *end\k<block> *-?%\})?/,
  /\{\{[<%] *(?<short>[\w-]+).*?[>%]\}\}(?:.*?\{\{[<%] *\/\k<short> *[>%]\}\})?/,
  /\{\{[^{}]*\}\}/,
  /^ *(?:--8<--|!include|!\[\[|<<< )[^\n]*/,
  /<(?<hider>[a-z]+)\s[^<>]*?(?:display *: *none|(?<=\s)hidden(?=[\s>=]))[^<>]*>.*?<\/\k<hider>>/,
];
/** MDX and Vue write a component's name with a capital. */
const COMPONENT = /<(?<component>[A-Z][a-z][\w.]*)(?:(?:\s[^<>]*)?\/>|(?:\s[^<>]*)?>.*?<\/\k<component>>)/;
const UNBUILT = new RegExp(
  `(?<code>${CODE.source})|${[...TEMPLATE_TAGS, COMPONENT].map(({ source }) => source).join("|")}`,
  "gms",
);

/** The text without what only its generator can fill in or hide, and the start of the first such part. */
export function withoutUnbuilt(source: string): { text: string; first?: string } {
  let first: string | undefined;
  const text = source.replace(UNBUILT, (part: string, code: string | undefined) => {
    if (code !== undefined) return part;
    first ??= part.trim().split(/(?<=[>}])(?![>}])|\n/, 1)[0];
    return LEFT_OUT;
  });
  return { text, first };
}

const HIDES =
  /^(?:is)?(?:hidden|hide|unlisted|unpublished|archived|headless|noindex|password|protected|restricted|roles?|permissions?)$/;
const ENDS = /^(?:expir|unpublish|valid(?:until|to|through)|end(?:s|date)?$)/;
const BEGINS = /^(?:date$|publish|pubdate|validfrom)/;

/** The field of the front matter that may keep the page off the published site today, if any. */
export function fieldThatMayHide(about: Fields): string | undefined {
  const hides = ([key, value]: [string, unknown]): boolean => {
    const name = key.toLowerCase().replace(/[-_ ]/g, "");
    if (isFields(value) && !(value instanceof Date)) return fieldThatMayHide(value) !== undefined;
    const text = value instanceof Date ? value.toISOString() : said(value);
    if (text === "" || isNo(text)) return false;
    // `hide` with a list hides parts of the page, such as its table of contents.
    if (HIDES.test(name)) return name !== "hide" || !Array.isArray(value);
    if (ENDS.test(name)) return !(Date.parse(text) > Date.now());
    if (BEGINS.test(name)) return Date.parse(text) > Date.now();
    return (
      /^(?:status|state|render)$/.test(name) && /draft|hidden|private|archiv|unpub|never|review/i.test(text)
    );
  };
  return Object.entries(about).find(hides)?.[0];
}
