import { DatabaseSync } from "node:sqlite";
import type { Sql } from "../../src/core/ports.ts";
import { type Source, textSource } from "../../src/results/read/source.ts";
import { type Archive, type Document, recall } from "../../src/results/recall/recall.ts";

/** A case's archive and SQLite, with nothing else of the case. */
export function archivedCase() {
  const database = new DatabaseSync(":memory:");
  const sql: Sql = {
    all: (query, ...values) => database.prepare(query).all(...values) as never,
    transaction(work) {
      database.exec("BEGIN");
      try {
        const result = work();
        database.exec("COMMIT");
        return result;
      } catch (error) {
        database.exec("ROLLBACK");
        throw error;
      }
    },
  };
  const documents: Document[] = [];
  const archive: Archive = {
    caseId: "c1",
    after: (seq, limit) => documents.filter((document) => document.seq > seq).slice(0, limit),
    find: (ref) => documents.find((document) => document.ref === ref),
  };
  return {
    sql,
    archive,
    add(content: string | Source, label = "customer") {
      const seq = documents.length;
      const source = typeof content === "string" ? textSource(content) : content;
      documents.push({ seq, ref: `r${seq}`, label, source });
      return `r${seq}`;
    },
    recall: async (search: string) => JSON.parse(await recall(sql, archive, search)),
  };
}
