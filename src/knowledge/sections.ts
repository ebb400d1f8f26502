// A long article is searched and read by section. A short one is its own only section.
import { pieces } from "../core/text.ts";
import { estimateTokens } from "../window/tokens.ts";

/** The same as the default size at which a tool's result stops being shown whole. */
const WHOLE_TOKENS = 4_000;
const SECTION_TOKENS = 1_500;
/** A section smaller than this takes in the next, so that a list of short questions is not a hundred sections. */
const SMALL_TOKENS = 300;
const HEADING = /^#{1,6} +(.+)/;

/** Where text may be cut, the best place first: at a heading, a paragraph, a line, a sentence, a word. */
const CUTS = [/(?<=\n)(?=#{1,6} )/, /(?<=\n\n)/, /(?<=\n)/, /(?<=[.!?] |[。！？])/, /(?<= )/];

export interface Section {
  /** The heading that it starts under. */
  heading: string;
  text: string;
}

function cut(text: string, level: number): string[] {
  if (estimateTokens(text) <= SECTION_TOKENS) return [text];
  const at = CUTS[level];
  return at ? text.split(at).flatMap((part) => cut(part, level + 1)) : pieces(text, SECTION_TOKENS / 2);
}

/** The sections' texts join up to the body exactly. */
export function sectionsOf(body: string): Section[] {
  if (estimateTokens(body) <= WHOLE_TOKENS) return [{ heading: "", text: body }];
  const sections: Section[] = [];
  let heading = "";
  let filled = 0;
  for (const text of cut(body, 0)) {
    const own = HEADING.exec(text)?.[1];
    const tokens = estimateTokens(text);
    const last = sections.at(-1);
    heading = own ?? heading;
    if (last && (filled < SMALL_TOKENS || (!own && filled + tokens <= SECTION_TOKENS))) {
      last.text += text;
      filled += tokens;
    } else {
      sections.push({ heading, text });
      filled = tokens;
    }
  }
  return sections;
}

/** How the model names one section: the article's id alone, unless the article has several. */
export function keyOf({ id, section, sections }: { id: string; section: number; sections: number }): string {
  return sections > 1 ? `${id}#${section}` : id;
}

export function parseKey(key: string): { id: string; section: number | undefined } {
  const [, id = key, section] = /^(.*)#(\d+)$/.exec(key.trim()) ?? [];
  return { id: id.normalize().trim(), section: section === undefined ? undefined : Number(section) };
}
