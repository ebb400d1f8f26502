import { type Approval, CaseboardError, type Decided } from "caseboard/client";
import type { VNode } from "preact";
import { useCase } from "../case/context.ts";
import type { CardState } from "../case/log.ts";
import { useAction } from "../hooks/action.ts";
import { useDraft } from "../hooks/draft.ts";
import { useDesk } from "../session.ts";
import { Button } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";
import { Time } from "../ui/parts.tsx";
import { Fate } from "./fate.tsx";
import { Write } from "./write.tsx";

type Choice = [decision: Decided["decision"], label: string];

const CHOICES: Record<Approval["kind"], Choice[]> = {
  approval: [
    ["approve", "Approve"],
    ["deny", "Deny"],
  ],
  unknown: [
    ["happened", "It happened"],
    ["did_not_happen", "It did not happen"],
  ],
};

export function Card({ card, onDecided }: { card: CardState; onDecided(): void }): VNode {
  const { seen } = useCase();
  const { isSupervisor } = useDesk();
  const { approval, decided } = card;
  const { id, kind, requestedAt, expiresAt } = approval;
  const action = useAction();
  const reason = useDraft(`reason ${id}`);

  async function decide(decision: Decided["decision"]): Promise<void> {
    if (!(await action.run((client) => client.decide(id, decision, { reason: reason.value, seen })))) return;
    reason.set(undefined);
    onDecided();
  }

  return (
    <article class={decided ? "card stack" : "card stack approval"}>
      <Write card={card} />
      {decided ? (
        <Fate
          card={card}
          cameTooLate={action.error instanceof CaseboardError && action.error.status === 409}
        />
      ) : (
        <>
          <label>
            Reason (optional). The agent reads it, and tells the customer in its own words.
            <textarea
              rows={1}
              dir="auto"
              maxLength={2_000}
              value={reason.value ?? ""}
              onInput={(event) => reason.set(event.currentTarget.value || undefined)}
            />
          </label>
          <div class="row">
            {CHOICES[kind].map(([decision, label]) => (
              <Button
                key={decision}
                class={decision === "approve" ? "primary" : undefined}
                off={action.busy || (!isSupervisor && decision !== "deny")}
                onPress={() => decide(decision)}
              >
                {label}
              </Button>
            ))}
            <span class="hint grow">
              {!isSupervisor && `Only a supervisor can ${kind === "unknown" ? "settle" : "approve"} this. `}
              Raised <Time at={requestedAt} />
              {expiresAt && (
                <>
                  , expires <Time at={expiresAt} />
                </>
              )}
            </span>
          </div>
          <Problem error={action.error} />
        </>
      )}
    </article>
  );
}
