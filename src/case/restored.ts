import { type Rule, stands } from "../core/rule.ts";
import type { Journal } from "./journal.ts";

/** The mark of a case that came from a backup. The case that was backed up may have gone on since. */
export interface Restored {
  backupAt: number;
  at: number;
  /** The agent had work due, and may have done it. */
  hadWork: boolean;
  /** The holds that it was under. If one ended after the backup too, the agent may have made the write then. */
  holds: Pick<Rule, "id" | "version">[];
}

export function restoredFrom({ marks }: Journal): Restored | undefined {
  return marks.get("restored");
}

/** Whether a write that the case asks for under these rules may have been made after its backup. */
export function mayBeMadeSince(journal: Journal, rules: Rule[]): boolean {
  const { hadWork = false, holds = [] } = restoredFrom(journal) ?? {};
  return hadWork || !holds.every(stands(rules));
}

/** Others know a repeat by its id. The case that went on used the same refs and numbers, perhaps for other things. */
export function unusedId(journal: Journal, id: string): string {
  const restored = restoredFrom(journal);
  return restored ? `${restored.at}_${id}` : id;
}
