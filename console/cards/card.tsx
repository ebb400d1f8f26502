import type { Approval, Decided } from "caseboard/client";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { CardState } from "../case/items.ts";
import { useAction } from "../hooks/action.ts";
import { useDraft } from "../hooks/draft.ts";
import { useLoad } from "../hooks/load.ts";
import { useDesk } from "../session.ts";
import { Button } from "../ui/controls.tsx";
import { Await, Problem } from "../ui/loading.tsx";
import { Time } from "../ui/parts.tsx";
import { Background } from "./background.tsx";
import { ChangeInput, useChange } from "./change.tsx";
import { cameTooLate, Fate } from "./fate.tsx";
import { Write } from "./write.tsx";

type Choice = [decision: Decided["decision"], label: string];

const CHOICES: Record<"approval" | "unknown", Choice[]> = {
  approval: [
    ["approve", "Approve"],
    ["deny", "Deny"],
  ],
  unknown: [
    ["happened", "It happened"],
    ["did_not_happen", "It did not happen"],
  ],
};

/** A write that waits for approval, or whose outcome a person has to find out. */
export function WriteCard({ card, onDecided }: { card: CardState; onDecided(): void }): VNode {
  const { isSupervisor } = useDesk();
  const { approval, decided } = card;
  const { id, kind, requestedAt } = approval;
  // The log has the card as it was raised. Its rules, its history and the customer's words are read as they are now.
  const waiting = useLoad(id, (client) => client.approvals({ caseId: approval.caseId }), {
    live: decided ? undefined : "in view",
  });
  const lastRead = useRef<Approval>(undefined);
  lastRead.current = waiting.data?.items.find((each) => each.id === id) ?? lastRead.current;
  const now = lastRead.current;
  const action = useAction();
  const reason = useDraft(`reason ${id}`);
  const change = useChange(approval);
  const isRefused = now?.rules.some(({ refuses }) => refuses) && !change.value;
  const cannotApprove = isRefused || change.error !== undefined;

  async function decide(decision: Decided["decision"]): Promise<void> {
    const more = {
      reason: reason.value,
      seenSeq: now?.seq,
      input: decision === "approve" ? change.input : undefined,
    };
    if (!(await action.run((client) => client.decide(id, decision, more), "Your decision"))) return;
    change.set(undefined);
    onDecided();
  }

  return (
    <article class={decided ? "card stack" : "card stack approval"}>
      <Write
        approval={approval}
        isSettled={decided !== undefined}
        changed={decided ? decided.input : change.input}
      />
      {now && <Background approval={now} />}
      {decided ? (
        <Fate card={card} wasTooLate={cameTooLate(action.error)} />
      ) : !now ? (
        <Await loaded={{ ...waiting, data: undefined }}>{() => null}</Await>
      ) : (
        <>
          {change.value && <ChangeInput approval={approval} typed={change.value} onChange={change.set} />}
          {change.error && (
            <p class="notice warn" role="status">
              {change.error.message}
            </p>
          )}
          <label>
            Reason (optional)
            <textarea
              rows={1}
              dir="auto"
              placeholder="Private, except inside <say>…</say>"
              maxLength={2_000}
              value={reason.value ?? ""}
              onInput={(event) => reason.set(event.currentTarget.value || undefined)}
            />
          </label>
          <div class="row">
            {CHOICES[kind === "unknown" ? kind : "approval"].map(([decision, label]) => (
              <Button
                key={decision}
                class={decision === "approve" ? "primary" : undefined}
                off={
                  action.busy ||
                  (!isSupervisor && decision !== "deny") ||
                  (decision === "approve" && cannotApprove)
                }
                onPress={() => decide(decision)}
              >
                {label}
              </Button>
            ))}
            {isSupervisor && kind === "approval" && (
              <button type="button" class="quiet" onClick={() => change.set(change.value ? undefined : {})}>
                {change.value ? "Drop my change" : "Change it first"}
              </button>
            )}
            <span class="hint grow wide">
              {isRefused && "A rule refuses this, so it cannot be approved until that ends. "}
              {!isSupervisor && `Only a supervisor can ${kind === "unknown" ? "settle" : "approve"} this. `}
              Raised <Time at={requestedAt} />
              {now.expiresAt && (
                <>
                  , expires <Time at={now.expiresAt} />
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
