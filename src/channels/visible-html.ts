// Turns a message's HTML into the text that a person would see, so that the model and staff read the same words.

import { type Element, isTag, isText, type ParentNode, Text } from "domhandler";
import { DomUtils, parseDocument } from "htmlparser2";
import { textOfHtml } from "../text/html.ts";
import { type Style, styleOf, styleRulesIn } from "./styles.ts";

const MAX_DEPTH = 200;

/** The properties that an element passes on to its children, and that a child can set back. */
interface Inherited {
  isTiny: boolean;
  isInvisible: boolean;
  colour: string;
  background: string;
}

export interface VisibleText {
  text: string;
  /** Some text was hidden or struck through, which a plain-text copy of the message would not show. */
  isAltered: boolean;
}

export function visibleText(html: string): VisibleText {
  const document = parseDocument(html);
  const rules = styleRulesIn(document);
  let isAltered = false;
  let isGapShown = false;

  function prune(parent: ParentNode, outer: Inherited, depth: number): void {
    parent.children = parent.children.filter((node) => {
      if (isText(node)) {
        const isUnseen = cannotBeRead(outer) && hasWords(node);
        isAltered ||= isUnseen;
        // Words pasted from a dark screen can come out white on white by accident, so the first such gap is shown.
        if (!isUnseen || isGapShown || outer.isTiny || outer.isInvisible) return !isUnseen;
        node.data = " [Text in the colour of its background is left out.] ";
        isGapShown = true;
        return true;
      }
      if (!isTag(node) || NEVER_SHOWN.includes(node.name)) return false;
      // The conversion to text stops before this depth, and says that it did.
      if (depth > MAX_DEPTH + 2) {
        node.children = [];
        return true;
      }
      const style = styleOf(node, rules);
      const isGone = isRemoved(node, style);
      if (!isGone) prune(node, inherit(outer, node, style), depth + 1);
      if ((isGone || isStruck(node, style)) && holdsWords(node)) {
        isAltered = true;
        node.children = [new Text("[struck through: "), ...node.children, new Text("]")];
      }
      // Gmail indents a paragraph with a blockquote that has no border.
      if (node.name === "blockquote" && style.border === "none" && !style["border-left"]) node.name = "div";
      if (node.name === "tr") joinLabelToValue(node);
      return !isGone;
    });
  }

  prune(document, { isTiny: false, isInvisible: false, colour: "#000000", background: "#ffffff" }, 0);
  const visible = DomUtils.getOuterHTML(document, { encodeEntities: "utf8" });
  return { text: textOfHtml(visible, MAX_DEPTH).replaceAll("\u00a0", " "), isAltered };
}

const NEVER_SHOWN = ["style", "script", "title", "template", "noembed", "noframes", "iframe", "datalist"];
const hasWords = ({ data }: Text): boolean => /[^\s\p{Cf}]/u.test(data);

function holdsWords(element: Element): boolean {
  return DomUtils.find((node) => isText(node) && hasWords(node), [element], true, 1).length > 0;
}

/** Each cell gets a paragraph of its own. A row like "Subject: | Lamp" reads better on one line. */
function joinLabelToValue(row: Element): void {
  const cells = row.children.filter(isTag);
  const [label] = cells;
  if (!label || cells.length !== 2 || !/^.{1,30}[:：]$/.test(DomUtils.textContent(label).trim())) return;
  label.children.push(new Text(" "));
  for (const cell of cells) cell.name = "span";
  row.name = "div";
}

const PIXELS_IN: Record<string, number> = { "": 1, px: 1, pt: 4 / 3, "%": 0.16, mm: 4, cm: 38, in: 96 };

/** A length in pixels, roughly, or NaN. The other units, such as `em` and `vw`, are about a letter's size. */
function pixels(length = ""): number {
  return Number.parseFloat(length) * (PIXELS_IN[/^[-+\d.]*([a-z%]{0,4})/.exec(length)?.[1] ?? ""] ?? 16);
}

/** Whether neither the element nor anything inside it is drawn. */
function isRemoved({ attribs }: Element, style: Style): boolean {
  const any = (names: string[], test: (size: number) => boolean): boolean =>
    names.some((name) => test(pixels(style[name])));
  const isClipped = [style.overflow, style["overflow-y"], style["overflow-x"]].includes("hidden");
  return (
    (style.display ?? ("hidden" in attribs ? "none" : "")) === "none" ||
    Number.parseFloat(style.opacity ?? "") < 0.05 ||
    (isClipped && any(["height", "max-height", "width", "max-width"], (size) => size <= 1)) ||
    any(["left", "top", "text-indent", "margin-left", "margin-top"], (size) => size <= -900)
  );
}

function isStruck({ name }: Element, style: Style): boolean {
  const decoration = `${style["text-decoration"]} ${style["text-decoration-line"]}`;
  return ["s", "strike", "del"].includes(name) || decoration.includes("line-through");
}

function inherit(outer: Inherited, { name, attribs }: Element, style: Style): Inherited {
  const size = style["font-size"] ?? style.font?.match(/^[\d.]+[a-z%]*(?=[/ ])/)?.[0];
  const painted = style["background-image"] ?? attribs.background;
  const background = painted ?? style["background-color"] ?? style.background ?? attribs.bgcolor;
  const ownColour = name === "font" ? attribs.color : name === "a" ? "#0000ee" : attribs.text;
  return {
    isTiny: size ? pixels(size) <= 2 : outer.isTiny,
    isInvisible: style.visibility ? style.visibility !== "visible" : outer.isInvisible,
    colour: style.color ?? ownColour ?? outer.colour,
    background: !background || isClear(background) || background === "none" ? outer.background : background,
  };
}

function cannotBeRead({ isTiny, isInvisible, colour, background }: Inherited): boolean {
  const [ink, paper] = [rgbOf(colour), rgbOf(background)];
  const blendsIn = ink?.every((value, index) => Math.abs(value - (paper?.[index] ?? Number.NaN)) <= 8);
  return isTiny || isInvisible || isClear(colour) || blendsIn === true;
}

function isClear(colour: string): boolean {
  return /^(transparent|rgba\((\s*\d+\s*,){3}\s*0(\.0*)?\s*\))$/.test(colour);
}

/** Undefined for a colour that is written in another way. Its text then counts as visible. */
function rgbOf(written: string): number[] | undefined {
  const colour = written
    .toLowerCase()
    .replace(/^white$/, "#fff")
    .replace(/^black$/, "#000");
  const hex = /^#[\da-f]{3}$/.test(colour) ? colour.replace(/\w/g, "$&$&") : colour;
  if (/^#[\da-f]{6}$/.test(hex)) return [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
  return /^rgba?\(\s*(\d+)[, ]+(\d+)[, ]+(\d+)/.exec(colour)?.slice(1).map(Number);
}
