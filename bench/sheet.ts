import type { Bill } from "./bill.ts";

export interface Target {
  name: string;
  measured: string;
  wanted: string;
  met: boolean;
}

/** Figures that do not depend on the machine, by name. */
export type Figures = Record<string, number>;

export interface Options {
  /** Loads the peers. Undefined under --no-peers. */
  peers: (() => Promise<typeof import("./peers/index.ts")>) | undefined;
  dataFolder: string | undefined;
  earlierCheckout: string | undefined;
  /** What was last committed. It stands in for the peers when they do not run. */
  committed: Figures;
}

export const count = (value: number): string => Math.round(value).toLocaleString("en-US");
export const dollars = (value: number): string => `$${value.toFixed(3)}`;
export const ratio = (value: number): string => value.toFixed(3);
export const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

export function markdownTable([head = [], ...rows]: string[][]): string {
  const widths = head.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: string[]): string =>
    `| ${widths.map((width, column) => (cells[column] ?? "").padEnd(width)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

/** What one workload found. */
export class Sheet {
  readonly workload: string;
  readonly figures: Figures = {};
  readonly targets: Target[] = [];
  readonly sections: string[] = [];
  /** Window size by step, for the chart. */
  readonly series = new Map<string, number[]>();

  constructor(workload: string) {
    this.workload = workload;
  }

  progress(text: string): void {
    console.error(
      `[${String(Math.round(performance.now() / 1000)).padStart(4)} s] ${this.workload}: ${text}`,
    );
  }

  figure(name: string, value: number): void {
    this.figures[`${this.workload}: ${name}`] = Number(value.toFixed(6));
  }

  /** Records a run of Caseboard or of the baseline. */
  bill(name: string, bill: Bill): Bill {
    this.progress(`${name}: ${dollars(bill.dollars)} ${bill.marks.join(", ")}`);
    this.figure(`${name}, dollars`, bill.dollars);
    this.figure(`${name}, input tokens`, bill.inputTokens);
    this.figure(`${name}, calls`, bill.calls);
    return bill;
  }

  table(rows: string[][]): void {
    this.sections.push(markdownTable(rows));
  }

  check(name: string, measured: string, wanted: string, met: boolean): void {
    this.targets.push({ name: `${this.workload}: ${name}`, measured, wanted, met });
  }

  atMost(name: string, value: number, limit: number, show = ratio): void {
    this.check(name, show(value), `at most ${show(limit)}`, value <= limit);
  }

  atLeast(name: string, value: number, limit: number, show = percent): void {
    this.check(name, show(value), `at least ${show(limit)}`, value >= limit);
  }

  near(name: string, value: number, expected: number, tolerance: number): void {
    const wanted = `${count(expected)} ± ${100 * tolerance}%`;
    this.check(name, count(value), wanted, Math.abs(value / expected - 1) <= tolerance);
  }

  unmarked(name: string, bills: Bill[]): void {
    const marks = [...new Set(bills.flatMap((bill) => bill.marks))];
    this.check(
      name,
      marks.join(", ") || `${bills.length} of ${bills.length} runs`,
      "every run",
      marks.length === 0,
    );
  }
}
