import { z } from "zod";
import { hook, type ToolContext } from "./tool.ts";

/** An article that has been loaded needs only its `id`. With `title` and `body`, the hit is the article itself. */
export interface ArticleHit {
  id: string | number;
  /** The passage that matched. Without it, Caseboard chooses one. */
  snippet?: string | null;
  title?: string;
  body?: string;
  url?: string | null;
  audience?: "customer" | "staff";
}

export type SearchContext = Pick<ToolContext, "env" | "caseId" | "customerId" | "metadata" | "signal"> & {
  /** The text is the start of the customer's own message, and the model has not been asked yet. */
  isPrefetch: boolean;
};

/** A project's own search. It returns the best hit first. */
export type ArticleSearch = (text: string, context: SearchContext) => ArticleHit[] | Promise<ArticleHit[]>;

export interface Knowledge {
  search?: ArticleSearch;
}

/** Also takes `true` and `false`. A union would do that too, but its errors would not name the bad field. */
export const knowledge = z.preprocess(
  (value: Knowledge | boolean | undefined) => (value === true ? {} : value || undefined),
  z.strictObject({ search: hook<ArticleSearch>().optional() }).optional(),
);
