import { decodeHTMLStrict } from "entities/decode";

const ESCAPED_SPACE: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Undoes JSON's escapes and HTML's entities in any fragment of text, since back ends write letters both ways. */
export function unescaped(text: string): string {
  const plain = text.replace(
    /\\(?:u([\da-fA-F]{4})|(["\\/nrt]))/g,
    (_, hex: string | undefined, char: string) =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPED_SPACE[char] ?? char),
  );
  return plain.includes("&") ? decodeHTMLStrict(plain) : plain;
}
