// As much of CSS as it takes to tell whether a mail's text is hidden or struck through.

import { compile } from "css-select";
import { type AnyNode, type Element, isText, type ParentNode } from "domhandler";
import { DomUtils } from "htmlparser2";

const MAX_STYLE_RULES = 300;
const PROPERTIES =
  /^(display|visibility|opacity|color|background(-color|-image)?|font(-size)?|overflow(-[xy])?|(max-)?(width|height)|(margin-)?(left|top)|text-(indent|decoration(-line)?)|border(-left)?)$/;

export type Style = Record<string, string | undefined>;

interface Declarations {
  normal: Style;
  important: Style;
}

interface StyleRule extends Declarations {
  matches(element: Element): boolean;
}

/** Rules inside `@media` are left out, because they hide one layout of a mail in order to show another. */
export function styleRulesIn(document: ParentNode): StyleRule[] {
  const css = DomUtils.getElementsByTagName("style", document)
    .flatMap(({ children }) => children.filter(isText).map(({ data }) => data))
    .join("\n")
    .replace(/\/\*.*?(\*\/|$)|<!--|-->/gs, "");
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
      if (rules.length < MAX_STYLE_RULES && selector.length < 200 && SIMPLE_SELECTOR.test(selector))
        rules.push({ matches: compile<AnyNode, Element>(selector), ...declared });
    }
  }
  return rules;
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

/** Later declarations win, and `!important` ones win over those. How specific a selector is does not count. */
export function styleOf(element: Element, rules: StyleRule[]): Style {
  const own = declarationsIn(element.attribs.style?.replace(/\/\*.*?(\*\/|$)/gs, "") ?? "");
  const all = [...rules.filter(({ matches }) => matches(element)), own];
  return Object.assign({}, ...all.map(({ normal }) => normal), ...all.map(({ important }) => important));
}
