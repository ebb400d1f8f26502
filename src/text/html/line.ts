// One line of text, with what its look says that its letters do not: a struck-out price, a raised figure, a picture.

import type { Element } from "domhandler";
import { clip } from "../../core/text.ts";
import type { Look, Source } from "./look.ts";
import { squeezed } from "./tokens.ts";

const MAX_LABEL_CHARS = 200;
/** `\p{RGI_Emoji}` would say it more shortly, but adds 20 ms to each start of the Worker. */
const EMOJI = /^(?=.*\P{ASCII})[\p{Emoji}\p{Emoji_Component}]+$/u;
const BLENDED = "[Text in the colour of its background is left out.]";

export class Line {
  /** How often words have been written. An element during which this stays the same is empty. */
  writes = 0;
  readonly #source: Source;
  #text = "";
  /** A result's cell must stay its own text, so the labels of its pictures count only if it has no words. */
  #labels = "";
  /** The look of the last words. */
  #look: Look | undefined;
  #hasToldOfBlended = false;
  /** A box has begun or ended since the last words. */
  #isAtEdge = false;

  constructor(source: Source) {
    this.#source = source;
  }

  get isEmpty(): boolean {
    return this.#look === undefined && this.#labels === "";
  }

  write(text: string, look: Look): void {
    const words = look.keepsLines ? text.replaceAll("\u00a0", " ") : text.replace(/\s+/g, " ");
    const rest = words.trimStart();
    const space = words.slice(0, words.length - rest.length);
    if (look.keepsLines || (this.#look && !this.#text.endsWith(" "))) this.#text += space;
    if (!/[^\s\p{Cf}]/u.test(rest) || look.isTiny || look.isInvisible) return;
    if (look.blendsIn) {
      // Words pasted from a dark screen can come out white on white by accident, so the first such gap is shown.
      if (!this.#hasToldOfBlended) this.write(` ${BLENDED} `, { ...look, blendsIn: false });
      this.#hasToldOfBlended = true;
      return;
    }
    if (look.mark !== this.#look?.mark) {
      this.#closeMark();
      if (look.mark) this.#text += `[${look.mark}: `;
    }
    // Without a sign, $19 with raised cents would read $1999.
    if (look.isRaised && !this.#look?.isRaised && /^[-−.,]?\d/.test(rest)) this.#text += "^";
    const standsApart = this.#isAtEdge || Boolean(look.isOffset) !== Boolean(this.#look?.isOffset);
    if (standsApart && /^\d/.test(rest) && /\d/.test(this.#text.slice(-1))) this.#text += " ";
    this.#isAtEdge = false;
    this.#text += rest;
    this.#look = look;
    this.writes++;
  }

  /** Figures on the two sides of a box's edge are two numbers, though no space stands between them. */
  edge(): void {
    this.#isAtEdge = true;
  }

  /** Words for something that has none of its own. A picture is drawn whatever the size and colour of the letters. */
  remark(words: string | undefined, look: Look): void {
    if (!words || look.isInvisible) return;
    if (this.#source === "result") this.#labels += ` ${words}`;
    else this.write(` ${words} `, { ...look, isTiny: false, blendsIn: false });
  }

  /** Follows a link's words with its address, unless they say it already. */
  link(address: string | undefined, look: Look): void {
    if (!address || this.#source === "result") return;
    const bare = (text: string): string => text.replace(/^(?:mailto:|https?:\/\/)|\/$/g, "").toLowerCase();
    const said = this.#text.slice(-address.length - 1).trimEnd();
    // Phones make a link of any long number, and its address would keep a copy of a card's number from being masked.
    const isNumber = address.startsWith("tel:") && /\d$/.test(said);
    if (isNumber || bare(said).endsWith(bare(address))) return;
    this.write(` (${address.replace(/^mailto:/, "")})`, { ...look, isTiny: false, blendsIn: false });
  }

  /** Gives the line, and starts the next. */
  take(): string {
    this.#closeMark();
    const text = this.#text.trimEnd() || this.#labels.trim();
    this.#text = "";
    this.#labels = "";
    this.#look = undefined;
    return text;
  }

  #closeMark(): void {
    if (this.#look?.mark)
      this.#text = this.#text.endsWith(" ") ? `${this.#text.trimEnd()}] ` : `${this.#text}]`;
  }
}

/** A link's whole address, if a person could follow it from anywhere. */
export function addressOf(href: string | undefined, base: string | undefined): string | undefined {
  if (!href || href.startsWith("#")) return undefined;
  const url = URL.parse(href, base);
  if (!url || !/^(?:https?|mailto|tel):$/.test(url.protocol)) return undefined;
  return /^[a-z]+:\S+$/.test(href) ? href : url.href;
}

/** What an element without words stands for, as an icon does. */
export function labelOf({ name, attribs }: Element): string | undefined {
  const label = /^(?:i|span|svg|div|td|th)$/.test(name)
    ? (attribs["aria-label"] ?? attribs.title)
    : undefined;
  return label && clip(squeezed(label), MAX_LABEL_CHARS);
}

/** The words for a picture, or for a box that can be ticked. */
export function pictureOf({ name, attribs }: Element, source: Source, base?: string): string | undefined {
  if (name === "input") {
    if (/^(?:checkbox|radio)$/i.test(attribs.type ?? "")) return "checked" in attribs ? "[x]" : "[ ]";
    return undefined;
  }
  const label = clip(squeezed(attribs.alt || attribs["aria-label"] || attribs.title || ""), MAX_LABEL_CHARS);
  // Mail programs draw an emoji as a picture.
  if (source === "result" || EMOJI.test(label)) return label;
  const isDot = [attribs.width, attribs.height].some((size) => /^[012](?:px)?$/.test(size ?? ""));
  // A page gives an empty label to what is only decoration. A mail program gives one to any photo.
  if (isDot || (source === "page" && attribs.alt === "")) return undefined;
  const address = label && source === "page" ? undefined : addressOf(attribs.src, base);
  const about = [label, address && clip(address, MAX_LABEL_CHARS)].filter(Boolean).join(", ");
  return about ? `[image: ${about}]` : "[image]";
}
