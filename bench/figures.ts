import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Figures, Sheet } from "./sheet.ts";

const PATH = join(import.meta.dirname, "figures.json");
/** Runs repeat to within a few tokens. This much is allowed so that rewording a notice does not fail the build. */
const DRIFT = 0.005;

export interface Committed {
  figures: Figures;
  /** Targets that were missed when the figures were taken. */
  missed: string[];
}

export function readCommitted(): Committed {
  return JSON.parse(readFileSync(PATH, "utf8"));
}

/** Figures of workloads and peers that did not run stay as they were. */
export function commit(sheets: Sheet[]): void {
  const { figures, missed } = readCommitted();
  const targets = sheets.flatMap((sheet) => sheet.targets);
  const updated: Committed = {
    figures: Object.assign({}, figures, ...sheets.map((sheet) => sheet.figures)),
    missed: [
      ...missed.filter((name) => !targets.some((target) => target.name === name)),
      ...targets.filter(({ met }) => !met).map(({ name }) => name),
    ],
  };
  writeFileSync(PATH, `${JSON.stringify(updated, null, 2)}\n`);
}

export function regressions({ figures, missed }: Committed, sheet: Sheet): string[] {
  const drifted = Object.entries(sheet.figures).filter(
    ([name, value]) => !(Math.abs(value / (figures[name] ?? 0) - 1) <= DRIFT),
  );
  const lost = sheet.targets.filter(({ name, met }) => !met && !missed.includes(name));
  return [
    ...drifted.map(([name, value]) => `${name} is ${value}, and was ${figures[name] ?? "not recorded"}`),
    ...lost.map(({ name, measured, wanted }) => `${name} is ${measured}, and should be ${wanted}`),
  ];
}
