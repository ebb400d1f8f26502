// As much of CSS as it takes to tell whether text is hidden, struck through, raised or highlighted.

import { compile } from "css-select";
import type { AnyNode, Element } from "domhandler";

const MAX_STYLE_RULES = 300;
const PROPERTIES =
  /^(display|visibility|opacity|color|background(-color|-image)?|font(-size)?|overflow(-[xy])?|(max-)?(width|height)|(margin-)?(left|top)|text-(indent|decoration(-line)?)|border(-left)?|vertical-align|white-space)$/;

export type Style = Record<string, string | undefined>;

interface Declarations {
  normal: Style;
  important: Style;
}

export interface StyleRule extends Declarations {
  matches(element: Element): boolean;
  weight: number;
}

/** Rules inside `@media` are left out, because they hide one layout of a page in order to show another. */
export function styleRulesIn(html: string): StyleRule[] {
  const sheets = Array.from(html.matchAll(/<style\b[^<>]*>(.*?)(?:<\/style|$)/gis), ([, sheet]) => sheet);
  if (sheets.length === 0) return [];
  const css = sheets.join("\n").replace(/\/\*.*?(\*\/|$)|<!--|-->/gs, "");
  const names = new Set<string>();
  for (const [, ...values] of html.matchAll(/\b(?:class|id)\s*=\s*(?:"([^"<>]*)|'([^'<>]*)|([^\s<>]+))/gi))
    for (const name of values.join("").split(/\s+/)) names.add(name);
  // A site's style sheet has thousands of rules, and few are for this page.
  const isUsed = (selector: string): boolean =>
    (selector.match(/(?<=[.#])[\w-]+/g) ?? []).every((name) => names.has(name));
  const rules: StyleRule[] = [];
  const open: string[] = [];
  for (const [, text = "", brace] of css.matchAll(/([^{}]*)([{}]|$)/g)) {
    const selectors = brace === "}" ? open.pop() : undefined;
    if (brace === "{") open.push(text.slice(text.lastIndexOf(";") + 1));
    if (selectors === undefined || open.length > 0) continue;
    const declared = declarationsIn(text);
    if (Object.keys(declared.normal).length === 0) continue;
    for (const selector of selectors.split(",").map((each) => each.trim())) {
      // Longer and stranger selectors are rare in mail, and can take very long to match.
      if (
        rules.length < MAX_STYLE_RULES &&
        selector.length < 200 &&
        SIMPLE_SELECTOR.test(selector) &&
        isUsed(selector)
      )
        rules.push({ matches: compile<AnyNode, Element>(selector), weight: weightOf(selector), ...declared });
    }
  }
  return rules.sort((one, other) => one.weight - other.weight);
}

/** How specific a selector is: an id counts for more than any classes, and a class for more than any tags. */
function weightOf(selector: string): number {
  const count = (pattern: RegExp): number => selector.match(pattern)?.length ?? 0;
  return 10_000 * count(/#/g) + 100 * count(/\./g) + count(/(?:^|[ >])[a-z]/gi);
}

const COMPOUND = String.raw`(?:\*|[.#]?[a-z_][\w-]*)(?:[.#][a-z_][\w-]*)*`;
const SIMPLE_SELECTOR = new RegExp(`^${COMPOUND}(?:(?: | ?> ?)${COMPOUND})?$`, "i");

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
  if (rules.length === 0 && !element.attribs.style) return {};
  const own = declarationsIn(element.attribs.style?.replace(/\/\*.*?(\*\/|$)/gs, "") ?? "");
  const all = [...rules.filter(({ matches }) => matches(element)), own];
  return Object.assign({}, ...all.map(({ normal }) => normal), ...all.map(({ important }) => important));
}
