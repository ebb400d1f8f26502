import { useListener } from "./hooks/listener.ts";

/** A step of the board by its number, or a clearing or compaction by its place in the log. */
export type Focus = { step: number } | { edit: number };

/** The address holds all that says where someone is, so Back, a reload and a link to a colleague all work. */
export interface Route {
  screen: string;
  query: Record<string, string | undefined>;
}

export function linkTo(screen: string, query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `#/${screen}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export const caseLink = (id: string): string => linkTo("case", { id });
export const articleLink = (id: string): string => linkTo("articles", { id });
/** The editor, for a new article unless there is an `id`. The question is ready there to be tried. */
export const writeLink = ({
  caseId,
  ...rest
}: {
  id?: string;
  question?: string;
  caseId?: string;
  gap?: string;
}): string => linkTo("articles", { edit: rest.id ? "it" : "new", ...rest, case: caseId });
export const boardLink = (id: string, focus?: Focus): string => linkTo("board", { id, ...focus });

export function useRoute(): Route {
  const hash = useListener(window, "hashchange", () => location.hash);
  const [, screen = "inbox", search] = hash.match(/^#\/(\w+)(.*)/) ?? [];
  return { screen, query: Object.fromEntries(new URLSearchParams(search)) };
}
