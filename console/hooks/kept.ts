// What a person has typed or sent is kept in the browser and not in a component, so it outlasts the screen, a reload
// and a sign-out. It is shown only to that person.
import { useDesk } from "../session.ts";
import { useListener } from "./listener.ts";

const PREFIX = "caseboard.draft ";
/** It can quote a customer, so what nobody came back to does not stay in the browser for ever. */
const KEPT_MS = 7 * 24 * 3_600_000;

const allNames = (): string[] => Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));

export const keptName = (person: string, about: string): string =>
  `${PREFIX}${JSON.stringify([person, about])}`;

export function read<Entry>(name: string): (Entry & { at: number }) | undefined {
  return JSON.parse(localStorage.getItem(name) ?? "null") ?? undefined;
}

export function write(name: string, entry: object | undefined): void {
  if (entry) localStorage.setItem(name, JSON.stringify({ ...entry, at: Date.now() }));
  else localStorage.removeItem(name);
  dispatchEvent(new Event("storage"));
}

/** The signed-in person's entries whose `about` starts with `kind`, each under its name. */
export function useKept<Entry>(kind: string): [name: string, entry: Entry][] {
  const start = keptName(useDesk().name, kind).slice(0, -'"]'.length);
  const names = (): string[] =>
    allNames()
      .filter((name) => name.startsWith(start))
      .sort();
  return JSON.parse(
    useListener(window, "storage", () => JSON.stringify(names().map((name) => [name, read(name)]))),
  );
}

/** Forgets what is old, and all that anyone has kept about an erased case. */
export function forgetDrafts(erasedCaseId?: string): void {
  for (const name of allNames()) {
    const isOld = (read(name)?.at ?? 0) < Date.now() - KEPT_MS;
    if (isOld || (erasedCaseId && name.includes(erasedCaseId))) write(name, undefined);
  }
}
