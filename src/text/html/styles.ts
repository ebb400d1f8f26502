// As much of CSS as it takes to tell whether text is hidden, struck through, raised or highlighted.

import { compile } from "css-select";
import type { AnyNode, Element } from "domhandler";

/** For a message or a result, which anyone may have written. A page is the user's own, and is read on their machine. */
const MAX_STYLE_RULES = 300;
const PROPERTIES =
  /^(display|visibility|opacity|color|background(-color|-image)?|font(-size)?|overflow(-[xy])?|(max-)?(width|height)|(margin-)?(left|top)|text-(indent|decoration(-line)?)|border(-left)?|vertical-align|white-space)$/;

/** Undoes each way in which a page folds something away. */
export const SHOWN =
  "display:initial!important;visibility:visible!important;opacity:1!important;overflow:visible!important;left:0!important";

export type Style = Record<string, string | undefined>;

/** Most elements of a large table have no style, and those who are given this can skip their work. */
export const UNSTYLED: Style = {};

interface Declarations {
  normal: Style;
  important: Style;
}

export interface StyleRule extends Declarations {
  matches(element: Element): boolean;
  weight: number;
}

/**
 * Rules for some screens only are left out, because they hide one layout of a page in order to show another. On a page, a
 * class counts as shown if a rule shows it on some screen or in some state, as when a question has been clicked.
 */
export function styleRulesIn(html: string, isPage: boolean): StyleRule[] {
  const sheets = Array.from(html.matchAll(/<style\b[^<>]*>(.*?)(?:<\/style|$)/gis), ([, sheet]) => sheet);
  if (sheets.length === 0) return [];
  const css = sheets.join("\n").replace(/\/\*.*?(\*\/|$)|<!--|-->/gs, "");
  const names = new Set<string>();
  for (const [, ...values] of html.matchAll(/\b(?:class|id)\s*=\s*(?:"([^"<>]*)|'([^'<>]*)|([^\s<>]+))/gi))
    for (const name of values.join("").split(/\s+/)) names.add(name);
  // A site's style sheet has thousands of rules, and few are for this page.
  const isUsed = (selector: string): boolean =>
    namesIn(selector.replace(/:not\(.*?\)/g, "")).every((name) => names.has(name));
  const rules: StyleRule[] = [];
  const opened = new Set<string>();
  const open: string[] = [];
  for (const [, text = "", brace] of css.matchAll(/([^{}]*)([{}]|$)/g)) {
    const selectors = brace === "}" ? open.pop() : undefined;
    if (brace === "{") open.push(text.slice(text.lastIndexOf(";") + 1));
    if (selectors === undefined) continue;
    const declared = declarationsIn(text);
    if (Object.keys(declared.normal).length === 0) continue;
    if (open.some((rule) => /^\s*@media\s+(?:only\s+)?print\s*$/.test(rule))) continue;
    const holdsAlways = open.every((rule) =>
      /^\s*@(?:layer|media\s+(?:only\s+)?(?:screen|all)\s*$)/.test(rule),
    );
    for (const selector of selectors.match(/(?:\([^()]*\)|[^,])+/g)?.map((each) => each.trim()) ?? []) {
      if (selector.length >= 200 || (!isPage && rules.length >= MAX_STYLE_RULES)) continue;
      const last = /\.((?:[\w-]|\\.)+)[^ >+~]*$/.exec(selector)?.[1]?.replaceAll("\\", "");
      if (holdsAlways && (isPage ? PAGE_SELECTOR : SHORT_SELECTOR).test(selector) && isUsed(selector))
        rules.push({ matches: compile<AnyNode, Element>(selector), weight: weightOf(selector), ...declared });
      else if (isPage && last && shows(declared.normal) && isStateOfParts(selector, names)) opened.add(last);
    }
  }
  const isOpened = ({ attribs }: Element): boolean =>
    !("hidden" in attribs || attribs.style) &&
    attribs.class?.split(/\s+/).some((name) => opened.has(name)) === true;
  if (opened.size > 0)
    rules.push({ matches: isOpened, weight: Number.MAX_SAFE_INTEGER, ...declarationsIn(SHOWN) });
  return rules.sort((one, other) => one.weight - other.weight);
}

function namesIn(selector: string): string[] {
  return selector.match(/(?<=[.#])(?:[\w-]|\\.)+/g)?.map((name) => name.replaceAll("\\", "")) ?? [];
}

/**
 * Whether a selector is about a state of things that are on the page, as `.question.open .answer` is. A state of the whole
 * page, or of something that is not there, may be for other readers, as in `.agent .note`.
 */
function isStateOfParts(selector: string, names: Set<string>): boolean {
  return selector.split(/[\s>+~]+/).every((part) => {
    const own = namesIn(part);
    return (
      !/^(?:html|body|:root)[.#[:]/.test(part) && (own.length === 0 || own.some((name) => names.has(name)))
    );
  });
}

function shows({ display = "none", visibility, opacity, "max-height": height = "0" }: Style): boolean {
  return display !== "none" || visibility === "visible" || opacity === "1" || !height.startsWith("0");
}

/** How specific a selector is: an id counts for more than any classes, and a class for more than any tags. */
function weightOf(selector: string): number {
  const count = (pattern: RegExp): number => selector.match(pattern)?.length ?? 0;
  return 10_000 * count(/#/g) + 100 * count(/[.[]/g) + count(/(?:^|[ >])[a-z]/gi);
}

const COMPOUND = String.raw`(?:\*|[.#]?[a-z_][\w-]*)(?:[.#][a-z_][\w-]*)*`;
/** Longer and stranger selectors are rare in mail, and can take very long to match. */
const SHORT_SELECTOR = new RegExp(`^${COMPOUND}(?:(?: | ?> ?)${COMPOUND})?$`, "i");
const ATTRIBUTE = String.raw`\[[\w-]+(?:[~|^$*]?=(?:[\w-]+|"[^"\\]*"|'[^'\\]*'))?\]`;
const PART = `(?:(?:html|body):not\\((?:${COMPOUND}|${ATTRIBUTE})\\)|(?:${COMPOUND}|${ATTRIBUTE})(?:${ATTRIBUTE})*)`;
/** The reader knows an element's attributes and its ancestors, and not its siblings. */
const PAGE_SELECTOR = new RegExp(`^${PART}(?:(?: | ?> ?)${PART})*$`, "i");

function declarationsIn(css: string): Declarations {
  const found: Declarations = { normal: {}, important: {} };
  for (const declaration of css.toLowerCase().split(";")) {
    const [name = "", value = ""] = declaration.split(/[:!]/, 2).map((each) => each.trim());
    if (!PROPERTIES.test(name)) continue;
    found.normal[name] = value;
    if (declaration.includes("!")) found.important[name] = value;
  }
  return found;
}

/** The more specific or later declaration wins, and `!important` ones win over those. */
export function styleOf(element: Element, rules: StyleRule[]): Style {
  if (rules.length === 0 && !element.attribs.style) return UNSTYLED;
  const own = declarationsIn(element.attribs.style?.replace(/\/\*.*?(\*\/|$)/gs, "") ?? "");
  const all = [...rules.filter(({ matches }) => matches(element)), own];
  return Object.assign({}, ...all.map(({ normal }) => normal), ...all.map(({ important }) => important));
}
