import type { Database } from "./database.ts";
import { desk } from "./schema.ts";

export type DeskSettings = Omit<typeof desk.$inferSelect, "id">;

export const NEW_DESK: DeskSettings = { mode: null, modeBy: null, modeAt: null, hours: null };

/** It gives no row until a setting has been changed. It is a query, so that it can go in a batch with the rules. */
export function deskRows(db: Database) {
  return db.select().from(desk);
}

export async function readDesk(db: Database): Promise<DeskSettings> {
  return (await deskRows(db).get()) ?? NEW_DESK;
}

export async function changeDesk(db: Database, change: Partial<DeskSettings>): Promise<DeskSettings> {
  const row = { ...change, id: 1 };
  return db.insert(desk).values(row).onConflictDoUpdate({ target: desk.id, set: row }).returning().get();
}
