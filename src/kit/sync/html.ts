// A saved or exported web page: its text as Markdown, without the site around it.
import { convert, type FormatCallback, type SelectorDefinition } from "html-to-text";
import { DomUtils, parseDocument } from "htmlparser2";
import type { Fields } from "../../core/json.ts";
import type { Parsed } from "./markdown.ts";

type Element = ReturnType<typeof DomUtils.findAll>[number];

const { findAll, findOne, getOuterHTML, removeElement, textContent } = DomUtils;

const SURROUNDINGS = new Set(
  "head title script style noscript template nav footer svg iframe select textarea".split(" "),
);
const SURROUNDING_ROLES = /^(navigation|banner|contentinfo|search|complementary|dialog)$/;
/** Whole class names and ids only: a page's wrapper is often called "has-sidebar". */
const SURROUNDING_NAMES =
  /^(?:(?:site|page|main|top|side)[-_]?)?(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|footer|toc|skip-link|cookie-(?:banner|notice|consent)|related-articles|article-(?:votes|relatives|comments|sidebar))$/i;
/** Where a page keeps its text, the surest sign first. */
const HOLDERS: ((element: Element) => boolean)[] = [
  ({ name, attribs }) => name === "main" || attribs.role === "main",
  ({ name }) => name === "article",
  ({ name, attribs }) => name === "div" && /^(main[-_]?)?content$|^main$/i.test(attribs.id ?? ""),
];

const oneLine = (element: Parameters<typeof textContent>[0] | null): string =>
  element ? textContent(element).replace(/\s+/g, " ").trim() : "";

function isSurrounding(element: Element, isInHolder: boolean): boolean {
  const { name, attribs } = element;
  if (SURROUNDINGS.has(name) || SURROUNDING_ROLES.test(attribs.role ?? "")) return true;
  // Inside the text's holder, these are the article's own heading and its call-outs.
  if (!isInHolder && (name === "header" || name === "aside")) return true;
  // A heading's id is made from its words, so the section "Navigation" must stay.
  const names = `${attribs.class ?? ""} ${attribs.id ?? ""}`.split(/\s+/);
  return (
    ["div", "ul", "ol", "a", "aside"].includes(name) && names.some((each) => SURROUNDING_NAMES.test(each))
  );
}

function marked(mark: (tag: string) => string, breaks: number): FormatCallback {
  return (element, walk, builder) => {
    builder.openBlock({ leadingLineBreaks: breaks });
    walk(element.children, builder);
    builder.closeBlock({
      trailingLineBreaks: breaks,
      blockTransform: (text) => mark(element.name ?? "") + text.replace(/\s+/g, " ").trim(),
    });
  };
}

const FORMATTERS: Record<string, FormatCallback> = {
  markedHeading: marked((tag) => `${"#".repeat(Number(tag[1]))} `, 2),
  row: marked(() => "| ", 1),
  // A paragraph in a cell would otherwise end its row with an empty line.
  spaced(element, walk, builder) {
    walk(element.children, builder);
    builder.addInline(" ");
  },
  cell(element, walk, builder) {
    walk(element.children, builder);
    builder.addInline(" | ");
  },
};

function markdownOf(html: string): string {
  return convert(html, {
    wordwrap: false,
    formatters: FORMATTERS,
    selectors: [
      { selector: "img", format: "skip" },
      // A relative address means nothing to a customer in a chat.
      { selector: "a", options: { ignoreHref: true } },
      ...["http", "mailto:", "tel:"].map(
        (scheme): SelectorDefinition => ({
          selector: `a[href^="${scheme}"]`,
          format: "anchor",
          options: { hideLinkHrefIfSameAsText: true, linkBrackets: ["(", ")"] },
        }),
      ),
      { selector: "ul", options: { itemPrefix: "- " } },
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, format: "markedHeading" })),
      ...["dt", "dd", "summary", "details", "figcaption"].map((selector) => ({ selector, format: "block" })),
      { selector: "tr", format: "row" },
      { selector: "td > p", format: "spaced" },
      ...["td", "th"].map((selector) => ({ selector, format: "cell" })),
    ],
  });
}

export function parseHtml(html: string): Parsed {
  const page = parseDocument(html);
  const tagged = (tag: string): Element[] => findAll(({ name }) => name === tag, page.children);
  const metas = tagged("meta").map(({ attribs }) => [
    attribs.name ?? attribs.property ?? "",
    attribs.content,
  ]);
  const about: Fields = Object.fromEntries(metas);
  const url =
    tagged("link").find(({ attribs }) => attribs.rel === "canonical")?.attribs.href ?? about["og:url"];
  const tab = oneLine(tagged("title")[0] ?? null);

  // Each sign narrows the text down, unless it is there several times, as on a page of questions.
  const holder = HOLDERS.reduce<Element | undefined>((outer, holds) => {
    const [only, another] = findAll(holds, (outer ?? page).children);
    // The only <article> of a page may be a teaser that stands beside its text.
    const isSure =
      only && !outer && (only.name !== "article" || findOne(({ name }) => name === "h1", [only]));
    const isMost = only && (isSure || oneLine(only).length > oneLine(outer ?? page).length / 2);
    return isMost && !another ? only : outer;
  }, undefined);
  const { children } = holder ?? page;
  for (const element of findAll((each) => isSurrounding(each, holder !== undefined), children))
    removeElement(element);
  // The tab's title usually has the site's name too.
  const title = oneLine(findOne(({ name }) => name === "h1", children)) || about["og:title"] || tab;
  return { about: { ...about, title, url, tab }, body: markdownOf(getOuterHTML(children)) };
}
