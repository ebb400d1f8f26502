import { convert, type SelectorDefinition } from "html-to-text";

const SELECTORS: SelectorDefinition[] = [
  { selector: "img", format: "skip" },
  { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
  // The library throws on a Roman numeral of 10,000.
  { selector: "ol[type=i i]", format: "unorderedList" },
  // By default cells run together, and order 4417 beside quantity 2 would read 44172.
  ...["td", "th"].map((selector) => ({ selector, format: "block" })),
  ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
];

/** The caller bounds the number of tags, since nested ones take quadratic time. */
export function textOfHtml(html: string, maxDepth: number, selectors: SelectorDefinition[] = []): string {
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth, ellipsis: "[text nested too deeply to read]" },
    selectors: [...SELECTORS, ...selectors],
  });
}
