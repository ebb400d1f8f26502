// The model must be able to tell who is speaking. Staff rules are in the system prompt, the runtime speaks inside
// its tag, and everything else is data.

/**
 * Text that cannot open or close the runtime's tag, however the tag is spaced or its letters are drawn.
 * The escape is JSON's own, so a result or a page that is JSON still parses to what it was.
 */
export function asData(text: string): string {
  return text.toWellFormed().replace(/[<＜﹤]/g, (bracket, at: number) => {
    const next = text
      .slice(at + 1, at + 80)
      .normalize("NFKC")
      .replace(/\P{L}/gu, "");
    return /^caseboard/i.test(next) ? `\\u${bracket.charCodeAt(0).toString(16).padStart(4, "0")}` : bracket;
  });
}

export function fromRuntime(text: string): string {
  return `<caseboard>\n${asData(text)}\n</caseboard>`;
}

export function isFromRuntime(text: string): boolean {
  return text.startsWith("<caseboard>");
}
