import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Lexer, marked } from "marked";
import { expect, it } from "vitest";

function found(page, wanted) {
  const tokens = [];
  marked.walkTokens(Lexer.lex(readFileSync(page, "utf8")), (token) => {
    if (wanted.includes(token.type)) tokens.push(token);
  });
  return tokens;
}

/** The anchor that GitHub gives a heading. */
const anchorOf = ({ text }) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

it("every link in the manual leads to a file, and to a heading that it has", () => {
  const pages = globSync(["*.md", "docs/*.md", "{src,examples,bench}/**/README.md"], {
    exclude: ["**/node_modules"],
  });
  const links = pages.flatMap((page) => found(page, ["link", "image"]).map(({ href }) => ({ page, href })));
  const broken = links.filter(({ page, href }) => {
    if (URL.canParse(href)) return false;
    const [path, anchor] = href.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !found(target, ["heading"]).map(anchorOf).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});
