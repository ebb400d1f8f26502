// What the text of one cell can mean, before anything is known about its column.
import type { Scalar } from "./tree.ts";

/** Ways of writing numbers and dates, as bits. A column follows those that all of its cells allow. */
export const POINT = 1;
export const COMMA = 2;
export const DAY_FIRST = 4;
export const MONTH_FIRST = 8;
export const YEAR_FIRST = 16;
export const ANY_MARK = POINT | COMMA;
export const ANY_ORDER = DAY_FIRST | MONTH_FIRST | YEAR_FIRST;

export interface Reading<Value> {
  /** The conventions under which the cell has this value. */
  under: number;
  value: Value;
  /** It holds unless another cell speaks against it: nobody writes $1,200 for a dollar and twenty cents. */
  isUsual?: boolean;
}

/** No amount or date is longer. */
export const MAX_CELL_CHARS = 64;

const NO_VALUE = /^(?:[-–—]*|#?n\/?a|n\.a\.|null|nil|none|nan|undefined|\\n|\((?:null|none|blank)\))$/i;

/** The dates that databases write for "never". */
const NO_DATE = /^(?:0000-00-00|0001-01-01|1970-01-01[T ]00:00:00)/;

/** Whether a cell is empty, or holds one of the usual marks for "no value". */
export function isBlank(cell: Scalar): boolean {
  if (typeof cell !== "string") return cell === null;
  return (cell.length < 16 && NO_VALUE.test(cell.trim())) || (cell.length < 36 && NO_DATE.test(cell));
}

export function flagOf(cell: Scalar): boolean | undefined {
  if (typeof cell === "boolean") return cell;
  if (/^(?:true|yes|y|t|1|wahr|ja|vrai|oui|sí|да)$/i.test(String(cell))) return true;
  return /^(?:false|no|n|f|0|falsch|nein|faux|non|нет)$/i.test(String(cell)) ? false : undefined;
}

/** A cell with plain digits, spaces and minus signs, and without the quoting that spreadsheets add. */
export function tidied(cell: string): string {
  if (/^[\w.,/:+$-]*$/.test(cell)) return cell;
  return cell
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/[−‐–]/g, "-")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^="(.*)"$|^'/, "$1");
}
