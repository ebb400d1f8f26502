import { sha256 } from "../../core/json.ts";
import { MAX_ATTACHMENT_BYTES } from "../../core/limits.ts";
import { maskCards } from "../../text/cards/mask.ts";
import { pictureIn } from "./photo.ts";
import { isPdf } from "./prepare.ts";
import { textIn } from "./text.ts";

/** A file's hash that is safe to store. Text is masked first, or a card's hidden digits could be found by trying them. */
export function digestOf(bytes: Uint8Array): Promise<string> {
  const isStored = bytes.length <= MAX_ATTACHMENT_BYTES;
  const decoded = isStored && !isPdf(bytes) && !pictureIn(bytes) && textIn(bytes, ".txt");
  return sha256(decoded ? maskCards(decoded.text) : bytes);
}
