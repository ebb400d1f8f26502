// A saved or exported web page: its text as Markdown, without the site around it.

import { type Document, Element, Text } from "domhandler";
import { DomUtils, parseDocument } from "htmlparser2";
import type { Fields } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { textOfHtml } from "../../text/html/read.ts";
import { SHOWN } from "../../text/html/styles.ts";
import { squeezed } from "../../text/html/tokens.ts";
import type { Parsed } from "./markdown.ts";

const { findAll, findOne, getOuterHTML, prependChild, removeElement, textContent } = DomUtils;

const SURROUNDINGS = new Set(
  "head title script style noscript template nav footer dialog iframe select textarea".split(" "),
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
  element ? squeezed(textContent(element).replace(/\p{Cf}/gu, "")) : "";

function isSurrounding(element: Element, isInHolder: boolean): boolean {
  const { name, attribs } = element;
  // Generators put a link to each heading inside it, with a sign such as # or ¶ for its text.
  if (
    name === "a" &&
    attribs.href?.includes("#") &&
    /^[#¶§🔗]?$/u.test(oneLine(element)) &&
    !findOne(({ name }) => name === "img", [element])
  )
    return true;
  if (SURROUNDINGS.has(name) || SURROUNDING_ROLES.test(attribs.role ?? "")) return true;
  // Inside the text's holder, these are the article's own heading and its call-outs.
  if (!isInHolder && (name === "header" || name === "aside")) return true;
  // A heading's id is made from its words, so the section "Navigation" must stay.
  const names = `${attribs.class ?? ""} ${attribs.id ?? ""}`.split(/\s+/);
  return (
    ["div", "ul", "ol", "a", "aside"].includes(name) && names.some((each) => SURROUNDING_NAMES.test(each))
  );
}

const isTab = ({ attribs }: Element): boolean =>
  [attribs.role, attribs["data-toggle"], attribs["data-bs-toggle"]].some(
    (as) => as === "tab" || as === "pill",
  );

/** The ids of what a control says that it opens. */
function targetsOf(control: Element): string[] {
  const { "aria-controls": controls, "data-bs-target": bs, "data-target": target, href } = control.attribs;
  const named = controls ?? bs ?? target ?? (isTab(control) ? href?.split("#")[1] : undefined);
  return named?.match(/[^\s#]+/g) ?? [];
}

/** Shows what a reader can open, such as a tab or a folded answer, and what is there for those who cannot see an icon. */
function reveal(page: Document): void {
  const all = findAll(() => true, page.children);
  const controls = new Map(all.flatMap((control) => targetsOf(control).map((id) => [id, control])));
  for (const element of all) {
    const { attribs } = element;
    const control = controls.get(attribs.id ?? "");
    const opens = control || attribs.role === "tabpanel" || attribs.hidden === "until-found";
    if (opens || /\b(?:sr-only|visually-?hidden)\b/.test(attribs.class ?? "")) attribs.style = SHOWN;
    // Only its tab says which country or product a panel is about, and a row of tabs often counts as a menu.
    if (control && isTab(control)) prependChild(element, new Element("h4", {}, [new Text(oneLine(control))]));
  }
}

/** Style rules name an element's ancestors, so those stay around the text. A page may hide them until it has loaded. */
function withAncestors(element: Element | null | undefined, html: string): string {
  if (!element?.attribs) return html;
  const shell = getOuterHTML(new Element(element.name, { ...element.attribs, style: SHOWN }));
  const end = shell.lastIndexOf("</");
  return withAncestors(element.parent as Element | null, shell.slice(0, end) + html + shell.slice(end));
}

/** The addresses of the style sheets that a page links to. */
export function styleSheetsOf(html: string, address: string): string[] {
  const links = findAll(
    ({ name, attribs }) =>
      name === "link" && /\bstylesheet\b/.test(attribs.rel ?? "") && attribs.media !== "print",
    parseDocument(html).children,
  );
  return links.flatMap(({ attribs }) => URL.parse(attribs.href ?? "", address)?.href ?? []);
}

export interface Place {
  /** Where the page is published, if that is known. */
  address?: string;
  /** If the page was fetched from that address, the style sheets that it links to. */
  css?: string;
}

export function parseHtml(html: string, { address, css }: Place): Parsed & { doubts: string[] } {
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
  const styles = `<style>${css ?? ""}</style>${getOuterHTML(tagged("style"))}`;
  reveal(page);
  for (const element of findAll((each) => isSurrounding(each, holder !== undefined), children))
    removeElement(element);
  // A saved page knows its own address better than its path does. A fetched one may name another page as canonical.
  const own = css !== undefined || !URL.canParse(String(url)) ? address : String(url);
  const base = URL.parse(tagged("base")[0]?.attribs.href ?? "", own)?.href;
  let hidden = "";
  const onHidden = (text: string): void => {
    hidden += ` ${text}`;
  };
  const body = textOfHtml(styles + withAncestors(holder, getOuterHTML(children)), {
    source: "page",
    base,
    onHidden,
  });
  // A heading may hide words or raise a figure too. The tab's title comes last, as it usually has the site's name.
  const written = oneLine(findOne(({ name }) => name === "h1", children));
  const heading = squeezed(body).includes(written) ? written : /^# (.*)/m.exec(body)?.[1];
  const title = heading || about["og:title"] || tab;
  const words = squeezed(hidden);
  const doubts = words ? [`Text that the page hides is left out: "${clip(words, 60)}"`] : [];
  return { about: { ...about, title, url, tab }, body, doubts };
}
