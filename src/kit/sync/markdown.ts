// Markdown as site generators keep it: front matter, then text.
import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type Token } from "marked";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { type Fields, isFields } from "../../core/json.ts";
import { messageOf } from "../../core/text.ts";

/** What a file says of itself, and its text. */
export interface Parsed {
  about: Fields;
  body: string;
}

const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$/ms;
/** Comments as HTML, MDX, Obsidian, Liquid and plain Markdown write them. Code and a %%placeholder%% are kept. */
const CODE_OR_COMMENT =
  /(^```.*?^```|`[^`\n]+`|%%\w+%%)|<!--.*?-->|\{\/\*.*?\*\/\}|%%.*?%%|\{%-? *comment *-?%\}.*?endcomment *-?%\}|^\[[^\]\n]*\]: *(?:#|<>) +[("'][^\n]*/gms;
/** A licence or a linter's setting may stand above the front matter. */
const LEADING_COMMENTS = /^(?:\s*<!--.*?-->)*\s*/s;

function frontMatterOf(fence: string, text: string): Fields {
  try {
    // Every value is read as text, or the id 007 would be 7 and the title 1.10 would be 1.1.
    // The line break stands for the fence, so that an error names the file's own line.
    // Most generators accept a list in brackets whose lines begin with a tab or with the last bracket, though YAML does not.
    const yaml = `\n${text.replace(/^\t+|^(?=[\]}])/gm, (tabs) => " ".repeat(tabs.length || 1))}`;
    const about: unknown =
      fence === "+++" ? parseToml(text) : (parseYaml(yaml, { schema: "failsafe" }) ?? {});
    if (isFields(about)) return about;
    throw new Error("Expected lines such as title: Returns");
  } catch (error) {
    const why = messageOf(error).split("\n")[0]?.replace(/:$/, "");
    const hint = /^\w+: +[^"'\s].*: /m.test(text) ? ". Put a value that holds a colon in quotes" : "";
    throw new Error(`Its front matter cannot be read. ${why}${hint}.`);
  }
}

export function parseMarkdown(text: string, isMdx: boolean): Parsed {
  const start = text.replace(LEADING_COMMENTS, "");
  const opens = /^(---|\+\+\+)[ \t]*\n/.test(start);
  const found = opens ? FRONT_MATTER.exec(start) : null;
  // It might have said that the article is for staff, so it is not passed over.
  if (opens && found?.index !== 0) throw new Error("Its front matter is never closed.");
  const [whole = "", fence = "", matter = ""] = found ?? [];
  const body = start
    .slice(whole.length)
    // A comment is a note between writers, which no reader of the page sees.
    .replace(CODE_OR_COMMENT, "$1")
    // Pictures that are embedded as base64. Google Docs exports them as references at the end of the file.
    .replace(/\]\(data:[^)]*\)/g, "]()")
    .replace(/^\[[^\]\n]*\]: *<?data:.*/gm, "");
  return {
    about: found ? frontMatterOf(fence, matter) : {},
    body: isMdx ? body.replace(/^import .* from ["'].*\n/gm, "") : body,
  };
}

function wordsIn(token: Token): string {
  if (token.type === "html" || token.type === "image") return "";
  if ("tokens" in token && token.tokens) return token.tokens.map(wordsIn).join("");
  return "text" in token ? token.text : "";
}

/** The top-level heading that the text starts with, if any. It is given as plain words, since customers see it as a source. */
export function openingHeadingOf(body: string): { heading: string; rest: string } {
  const text = body.trimStart();
  const [first] = Lexer.lex(text.split("\n", 2).join("\n"));
  if (first?.type !== "heading" || first.depth !== 1) return { heading: "", rest: body };
  const heading = decodeHTMLStrict(wordsIn(first)).replace(/\{#[^{}]*\}$/, "");
  return { heading: heading.trim(), rest: text.slice(first.raw.length) };
}
