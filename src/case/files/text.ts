// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what tells a binary file from text
const BINARY = /[\0-\x08\x0e-\x19\x1c-\x1f]/;
const UTF16_MARKS: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };

export interface Decoded {
  text: string;
  /** The file did not say what its encoding is, and it is not UTF-8. */
  isGuess: boolean;
}

/** The text, if the bytes are UTF-8, or UTF-16 with a byte order mark as PowerShell and Excel write it. */
export function unicodeIn(bytes: Uint8Array, { keepsMark = false } = {}): string | undefined {
  const encoding = UTF16_MARKS[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: keepsMark }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

/**
 * The text of a file, or undefined if it is binary or a drawing. Excel on Windows saves CSV in a legacy encoding
 * without naming it. Such a file is read as Windows-1252, which loses no byte, and the model is told so.
 */
export function textIn(bytes: Uint8Array, name: string): Decoded | undefined {
  // The mark is kept, because Excel needs it to open the stored copy as UTF-8.
  const sure = unicodeIn(bytes, { keepsMark: true });
  const decoded = {
    text: sure ?? new TextDecoder("windows-1252").decode(bytes),
    isGuess: sure === undefined,
  };
  // An SVG or a saved page would be taken for a picture that the model has seen, and could run if staff opened it.
  const isMarkup = /^\s*<[a-z!?]/i.test(decoded.text) && !/\.(txt|log|md|csv|tsv)$/i.test(name);
  return isMarkup || BINARY.test(decoded.text) ? undefined : decoded;
}
