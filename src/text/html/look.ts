// How an element and its words are drawn, as far as that changes what a person reads.

import type { Element } from "domhandler";
import { type Style, UNSTYLED } from "./styles.ts";

/**
 * What the HTML is. A `message` brings all of its styles along, so its colours can be judged. A `page` is an article.
 * A tool's `result` is data, in which a cell must stay its own text.
 */
export type Source = "message" | "page" | "result";

/** The properties that an element passes on to its children, and that a child can set back. */
export interface Look {
  isTiny?: boolean;
  isInvisible?: boolean;
  /** The letters have the colour of their background. */
  blendsIn?: boolean;
  isRaised?: boolean;
  /** The letters are set smaller, higher or lower than those around them, as a price's cents often are. */
  isOffset?: boolean;
  keepsLines?: boolean;
  mark?: "struck through" | "highlighted";
  colour: string;
  background: string;
}

export const FIRST_LOOK: Look = { colour: "#000000", background: "#ffffff" };

const HAS_OWN_LOOK = /^(?:a|del|font|mark|pre|s|small|strike|sub|sup)$/;
const NEVER_SHOWN = /^(?:style|script|template|noembed|noframes|iframe|datalist|defs|desc)$/;
/** A colour whose red, green and blue differ by more than this is a marker pen's, and not a shade of paper. */
const VIVID = 60;

const PIXELS_IN: Record<string, number> = { "": 1, px: 1, pt: 4 / 3, "%": 0.16, mm: 4, cm: 38, in: 96 };

/** A length in pixels, roughly, or NaN. The other units, such as `em` and `vw`, are about a letter's size. */
function pixels(length = ""): number {
  return Number.parseFloat(length) * (PIXELS_IN[/^[-+\d.]*([a-z%]{0,4})/.exec(length)?.[1] ?? ""] ?? 16);
}

/** The title of a page is in the browser's tab, but that of a drawing is its label. */
export function isNeverShown({ name, parent }: Element): boolean {
  return NEVER_SHOWN.test(name) || (name === "title" && (parent as Element).name !== "svg");
}

/** Whether neither the element nor anything inside it is drawn. */
export function isRemoved({ attribs }: Element, style: Style): boolean {
  if (style === UNSTYLED) return "hidden" in attribs;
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

export function lookOf(
  outer: Look,
  element: Element,
  style: Style,
  as: { source: Source; isBlock: boolean },
): Look {
  const { name, attribs } = element;
  if (
    style === UNSTYLED &&
    !HAS_OWN_LOOK.test(name) &&
    !(attribs.bgcolor ?? attribs.background ?? attribs.text)
  )
    return outer;
  const painted = style["background-image"] ?? attribs.background;
  const given = painted ?? style["background-color"] ?? style.background ?? attribs.bgcolor;
  const background = !given || isClear(given) || given === "none" ? outer.background : given;
  const ownColour = name === "font" ? attribs.color : name === "a" ? "#0000ee" : attribs.text;
  const colour = style.color ?? ownColour ?? outer.colour;
  const isPenned = !as.isBlock && name !== "a" && background !== outer.background && isVivid(background);
  const isHighlighted = as.source === "message" && (name === "mark" || isPenned);
  const spacing = style["white-space"] ?? (name === "pre" ? "pre" : undefined);
  return {
    isTiny: isTiny(outer, element, style),
    isInvisible: style.visibility ? style.visibility !== "visible" : outer.isInvisible,
    blendsIn: as.source === "message" && blendsIn(colour, background),
    isRaised: outer.isRaised || name === "sup" || style["vertical-align"] === "super",
    isOffset: !as.isBlock && (outer.isOffset || isOffset(element, style)),
    keepsLines: spacing ? spacing.startsWith("pre") : outer.keepsLines,
    mark: isStruck(element, style)
      ? "struck through"
      : (outer.mark ?? (isHighlighted ? "highlighted" : undefined)),
    colour,
    background,
  };
}

function isOffset({ name }: Element, style: Style): boolean {
  const size = style["font-size"] ?? "";
  return (
    ["small", "sub", "sup"].includes(name) ||
    /top|bottom|su[bp]|[1-9]/.test(style["vertical-align"] ?? "") ||
    pixels(style.top) < 0 ||
    size === "smaller" ||
    (/\d(?:em|%)$/.test(size) && pixels(size) < pixels("1em"))
  );
}

function isTiny(outer: Look, { name, attribs }: Element, style: Style): boolean | undefined {
  const size = style["font-size"] ?? style.font?.match(/(?<=^| )(?:0|[\d.]+[a-z%]+)(?=[/ ])/)?.[0];
  if (!size || size === "inherit") return name === "font" && attribs.size ? false : outer.isTiny;
  // A share of nothing is nothing.
  return pixels(size) <= 2 || (outer.isTiny && /\d(?:em|%)$/.test(size));
}

function blendsIn(colour: string, background: string): boolean {
  const [ink, paper] = [rgbOf(colour), rgbOf(background)];
  const isAlike = ink?.every((value, index) => Math.abs(value - (paper?.[index] ?? Number.NaN)) <= 8);
  return isClear(colour) || isAlike === true;
}

function isVivid(colour: string): boolean {
  const rgb = rgbOf(colour);
  return rgb
    ? Math.max(...rgb) - Math.min(...rgb) > VIVID
    : /^(?:yellow|lime|aqua|cyan|fuchsia|red|orange)$/.test(colour);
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
