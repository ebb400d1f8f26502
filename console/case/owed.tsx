import type { Case } from "caseboard/client";
import type { VNode } from "preact";

const WORDS: Record<Case["owed"][number]["kind"], string> = {
  message: "The customer's last message has not been answered.",
  colleague: "Nobody has written to the customer since this case came to a person.",
  follow_up: "A follow-up has come due.",
  hold: "A hold has ended, and what it refused has not been done.",
  write: "The customer has not heard what became of a change that they asked for.",
  undone: "Something that waited for approval was not done, and the customer has not been told.",
  unsent: "A reply did not reach the customer.",
  news: "The agent has news that it has not acted on.",
};

/** What the customer is waiting for, if anything. */
export function Owed({ debts }: { debts: Case["owed"] }): VNode | null {
  if (debts.length === 0) return null;
  return (
    <ul class="fate warn" aria-label="Owed to the customer">
      {debts.map(({ kind }) => (
        <li key={kind}>{WORDS[kind]}</li>
      ))}
    </ul>
  );
}
