import { describe, expect, it } from "vitest";
import { remover } from "../../src/text/copies.ts";

const without = (words: string, text: string) => remover([{ words }])(text);
const quote = JSON.stringify;

describe("a copy of some words", () => {
  const WORDS = [
    'p"a\\ss w<ö>rd&amp;%25',
    "line one\n> line two",
    "пароль-😀-密码",
    "C:\\new\\table",
    "(a+)*[b]$",
  ];

  it.each(WORDS)("goes however %j was written", (words) => {
    const forms = [words, words.toUpperCase(), words.normalize("NFD"), quote(words), quote(quote(words))];
    for (const form of forms) expect(without(words, `A ${form} z`)).toMatch(/^A [\\"]*\[redacted\][\\"]* z$/);
  });

  it.each([
    ["caf\\u00e9 <1>", "as JSON from Python"],
    ["caf%C3%A9%20%3C1%3E", "in an address"],
    ["caf&#233;&nbsp;&lt;1&gt;", "in HTML"],
    ["café\n> <1>", "in a quote"],
  ])("goes when it is %s, %s", (text) => expect(without("café <1>", text)).toBe("[redacted]"));

  it("goes when it was cut short, at either end", () => {
    expect(without("correct horse", "a correct h… b …ct horse c …rect ho… d")).toBe(
      "a [redacted]… b …[redacted] c …[redacted]… d",
    );
  });

  it("is not a part that nothing cut, nor one of the runtime's marks", () => {
    expect(without("correct horse", "correct house, 😀…😀 a horse")).toBe("correct house, 😀…😀 a horse");
    expect(without("act", "[redacted] act")).toBe("[redacted] [redacted]");
    expect(without("case", "<caseboard>case</caseboard>")).toBe("<caseboard>[redacted]</caseboard>");
  });

  it("is found where a false start overlaps it", () => {
    expect(without("aaaab", "aaaaab")).toBe("a[redacted]");
  });
});
