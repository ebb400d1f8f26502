// Decides who an article is for. Teams mark their procedures in many ways, and a mark that is missed shows one to customers.
import { type Fields, isFields } from "../../core/json.ts";
import type { Audience } from "../../log/articles.ts";

/** "Internal" and "staff", in the languages that the search knows. */
const STAFF_WORD = String.raw`(?:staff|internal|confidential|intern(?:e[rs]?|[oa]s?)?|vertraulich|внутренн\p{L}+|служебн\p{L}+|内部|內部|社内)`;
const ONLY_STAFF = `(?:(?:for )?(?:staff|agents?|employees?|internal)(?: use)? only|nur (?:intern|für mitarbeiter)|(?:только )?для сотрудников|仅供内部使用)`;
const LABEL = new RegExp(`^(?:${STAFF_WORD}|${ONLY_STAFF})$`, "iu");
const STAFF_FOLDER = new RegExp(
  String.raw`^(?:\d+ )?(?:private$|内部|(?:${STAFF_WORD}|${ONLY_STAFF})(?: |$))| (?:internal|${ONLY_STAFF})$`,
  "iu",
);
const LABEL_BOUNDS = /[:：|()（）[\]【】.!*>#–—]| - /;

const AUDIENCE_KEY = /^(audiences?|visibility)$/;
const FLAG_KEY = /^(is ?)?((internal|private|staff|confidential)( ?only)?|agents? ?only)$/;
const TAG_KEY = /^(tags|labels|access|category|categories)$/;
const FOR_CUSTOMERS = /^(customers?|public|everyone|all|external)$/;
/** A line that was meant as front matter, but has no fences around it or stands below the heading. */
const STRAY_MARK =
  /^\W*(?:(?:audience|visibility)\W+(?:staff|internal|agents?)|(?:internal|private|staff)(?:.?only)?\W+(?:true|yes))\W*$/im;
const OPENING_LINES = 10;

export const said = (value: unknown): string => String(value ?? "").trim();
export const isYes = (value: unknown): boolean => /^(true|yes|y|on|1)$/i.test(said(value));
export const isNo = (value: unknown): boolean => /^(false|no|n|off|0)$/i.test(said(value));

const spaced = (name: string): string =>
  name
    .replace(/[-_\s]+/g, " ")
    .trim()
    .toLowerCase();

/** Punctuation must set a label apart, since "Internal transfers" may well be for customers. */
const labelsIn = (line: string): string[] => line.split(LABEL_BOUNDS).map(spaced).filter(Boolean);

/** Site generators keep a team's own fields under a key such as `params` or `extra`. */
function fieldsIn(about: Fields): [key: string, value: string][] {
  return Object.entries(about).flatMap(([key, value]): [string, string][] =>
    isFields(value) ? fieldsIn(value) : [value].flat().map((each) => [spaced(key), said(each)]),
  );
}

/** A value that is not understood is refused, since a wrong guess could show a procedure to customers. */
function statedBy([key, value]: [string, string]): Audience | undefined {
  const word = spaced(value);
  if (word === "") return undefined;
  if (AUDIENCE_KEY.test(key)) {
    if (LABEL.test(word) || /^(private|agents?)$/.test(word)) return "staff";
    if (FOR_CUSTOMERS.test(word)) return "customer";
    throw new Error(`Its audience is "${value}". Write customer or staff.`);
  }
  if (key !== "public" && !FLAG_KEY.test(key)) return undefined;
  if (!isYes(word) && !isNo(word)) throw new Error(`Its ${key} is "${value}". Write true or false.`);
  return isYes(word) === (key === "public") ? undefined : "staff";
}

export interface Signs {
  about: Fields;
  /** The folders that it is in. */
  folders: string[];
  /** Its title, its heading and the name of its file. */
  names: string[];
  /** The file as it was written. */
  text: string;
  body: string;
}

/** What the front matter states comes first. Where it says both, the article is for staff. */
export function audienceOf({ about, folders, names, text, body }: Signs): Audience {
  const fields = fieldsIn(about);
  const stated = fields.map(statedBy);
  if (stated.includes("staff")) return "staff";
  if (stated.includes("customer")) return "customer";
  const tags = fields.filter(([key]) => TAG_KEY.test(key)).flatMap(([, value]) => value.split(","));
  const [banner = ""] = labelsIn(body.trimStart().split("\n", 1).join());
  const [opening = ""] = text.split("\n", OPENING_LINES).join("\n").split("```");
  const isMarked =
    folders.some((folder) => STAFF_FOLDER.test(labelsIn(folder).join(" "))) ||
    [...names.flatMap(labelsIn), ...tags.map(spaced), banner].some((label) => LABEL.test(label)) ||
    STRAY_MARK.test(opening);
  return isMarked ? "staff" : "customer";
}
