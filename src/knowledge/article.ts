// What an article is, wherever it comes from: the API, a folder, or a project's own search.
import { z } from "zod";
import { sha256 } from "../core/json.ts";
import { MAX_NAME_CHARS } from "../core/limits.ts";

const MAX_BODY_CHARS = 500_000;
const MAX_TITLE_CHARS = 300;
const MAX_URL_CHARS = 2_000;
const VERSION_CHARS = 16;

/** The `version` of an article that is not there, because it was deleted or never written. */
export const NO_VERSION = "none";
/** The author of an article that a project's own search returned whole. */
export const OWN_SEARCH = "knowledge.search";

export const audience = z.enum(["customer", "staff"]);

/** A `#` would read as the number of a section, and a URL cannot carry an id that is only dots. */
export const articleId = z
  .string()
  .normalize()
  .trim()
  .max(MAX_NAME_CHARS)
  .regex(/^(?!\.*$)[^#\p{Cc}]+$/u, "Must not be blank or only dots, or hold a # or a line break");

export const articleFields = z.object({
  title: z
    .string()
    .overwrite((title) => title.replace(/\s+/g, " ").trim())
    .min(1, "Must not be blank")
    .max(MAX_TITLE_CHARS),
  body: z
    .string()
    .overwrite((body) => body.replace(/\r\n?/g, "\n").trim())
    .min(1, "Must not be blank")
    .max(MAX_BODY_CHARS, `At most ${MAX_BODY_CHARS} characters. Split it into several articles`),
  // A chat box makes a link of it, so only http and https are allowed.
  url: z
    .string()
    .trim()
    .max(MAX_URL_CHARS)
    .refine((url) => url === "" || /^https?:\/\/\S/i.test(url), "Expected an http or https address")
    .refine((url) => url === "" || URL.canParse(url), "Expected an http or https address")
    .nullish()
    .transform((url) => (url ? new URL(url).href : null))
    .describe("Where customers can read it. A reply that cites the article links there."),
  audience: audience
    .nullish()
    .describe("If it is left out, a new article is for customers and a stored one keeps its audience."),
  file: z
    .string()
    .max(MAX_URL_CHARS)
    .nullish()
    .transform((file) => file || null)
    .describe(
      "The path or address that `caseboard knowledge sync` read it from. Sync deletes only such articles.",
    ),
});

export type Draft = z.output<typeof articleFields>;

export interface ArticleFields extends Draft {
  audience: z.output<typeof audience>;
}

/** An article as it is listed. */
export interface Card extends Omit<ArticleFields, "body"> {
  id: string;
  /** A hash of the title, body, address and audience. */
  version: string;
  updatedAt: number;
  updatedBy: string;
}

export type Signature = Pick<Card, "updatedAt" | "updatedBy">;

export interface Article extends Card {
  body: string;
}

export async function versionOf({ title, body, url, audience }: ArticleFields): Promise<string> {
  return (await sha256(JSON.stringify([title, body, url, audience]))).slice(0, VERSION_CHARS);
}
