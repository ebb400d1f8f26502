/** What a command may spend. It is asked before each turn, so the turns that are under way can take it past its cap. */
export class Budget {
  readonly capDollars: number;
  dollars = 0;

  constructor(capDollars: number) {
    this.capDollars = capDollars;
  }

  get isSpent(): boolean {
    return this.dollars >= this.capDollars;
  }

  add(dollars: number): void {
    this.dollars += dollars;
  }
}
