import { Parser } from "htmlparser2";

export type Token =
  | { type: "open"; name: string; attributes: Record<string, string> }
  | { type: "close"; name: string; isImplied: boolean }
  | { type: "text"; text: string };

const PIECE_CHARS = 32 * 1024;

/** The tags and text of a document, parsed a piece at a time. Past `maxDepth` it throws a SyntaxError. */
export function* tokensOf(text: string, xmlMode: boolean, maxDepth: number): Generator<Token> {
  const tokens: Token[] = [];
  let depth = 0;
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        if (++depth > maxDepth) throw new SyntaxError("The markup is nested too deeply.");
        tokens.push({ type: "open", name, attributes });
      },
      onclosetag(name, isImplied) {
        depth--;
        tokens.push({ type: "close", name, isImplied });
      },
      ontext: (piece) => tokens.push({ type: "text", text: piece }),
    },
    { xmlMode, recognizeCDATA: true },
  );
  for (let at = 0; at < text.length; at += PIECE_CHARS) {
    parser.write(text.slice(at, at + PIECE_CHARS));
    yield* tokens.splice(0);
  }
  parser.end();
  yield* tokens;
}

export const squeezed = (text: string): string => text.replace(/\s+/g, " ").trim();
