import { and, eq, or, sql } from "drizzle-orm";
import type { Note } from "../core/note.ts";
import { isRehearsal } from "../core/rehearsal.ts";
import type { Database } from "./database.ts";
import type { Party } from "./rules.ts";
import { notes } from "./schema.ts";

type Place = { scope: Note["scope"]; owner: string };

/** The case's notes and its customer's, oldest first. */
export function notesOf(db: Database, party: Party): Promise<Note[]> {
  const ownedBy = ({ scope, owner }: Place) => and(eq(notes.scope, scope), eq(notes.owner, owner));
  const places = [placeOf(party, "case"), placeOf(party, "customer"), waitingPlace(party)];
  const { key, text, updatedAt } = notes;
  const scope = sql<Note["scope"]>`iif(${notes.forCustomer}, 'customer', ${notes.scope})`;
  return db
    .select({ key, text, scope, updatedAt })
    .from(notes)
    .where(or(...places.map(ownedBy)))
    .orderBy(updatedAt, key);
}

/** A note for a customer who is not identified yet stays with the case, apart from the case's own keys. */
function waitingPlace({ caseId }: Party): Place {
  return { scope: "case", owner: `${caseId}/customer` };
}

function placeOf(party: Party, scope: Note["scope"]): Place {
  const owner = scope === "case" ? party.caseId : party.customerId;
  return owner === undefined || (scope === "customer" && isRehearsal(party.caseId))
    ? waitingPlace(party)
    : { scope, owner };
}

/** Replaces the note with that key and scope. */
export async function saveNote(db: Database, party: Party, note: Note): Promise<void> {
  const place = placeOf(party, note.scope);
  const row = { ...note, ...place, caseId: party.caseId, forCustomer: place.scope !== note.scope };
  await db
    .insert(notes)
    .values(row)
    .onConflictDoUpdate({ target: [notes.scope, notes.owner, notes.key], set: row });
}

export async function deleteNote(
  db: Database,
  party: Party,
  note: Pick<Note, "key" | "scope">,
): Promise<void> {
  const { scope, owner } = placeOf(party, note.scope);
  await db.delete(notes).where(and(eq(notes.scope, scope), eq(notes.owner, owner), eq(notes.key, note.key)));
}
