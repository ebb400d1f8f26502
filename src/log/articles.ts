// What the log keeps of articles. The text of a result is what the model saw, and these say what that text was.

export type Audience = "customer" | "staff";

/** An article that a message rests on. */
export interface Source {
  id: string;
  title: string;
  url: string | null;
}

/** One section of an article, as a search listed it. A short article is its own only section. */
export interface Listed {
  /** The article's id, with the number of the section if it has several. */
  key: string;
  version: string;
  audience: Audience;
  /** The model is not shown it. */
  url: string | null;
}

/** One section, as the model read it. */
export interface Opened extends Listed, Source {}
