import type { ListedCase } from "caseboard/client";
import type { VNode } from "preact";
import { handoffWords } from "../case/words.ts";
import { amount, capitalised, count } from "../format.ts";
import { caseLink } from "../route.ts";
import { Badge, Time, type Tone } from "../ui/parts.tsx";

type Standing = Pick<ListedCase, "status" | "assignee"> & { isWaiting: boolean };

function standingWords({ status, assignee, isWaiting }: Standing): [string, Tone] {
  switch (status) {
    case "handed_off":
      if (assignee) return [`With ${assignee}`, "info"];
      return isWaiting ? ["Waiting for a person", "warn"] : ["With a person", "info"];
    case "needs_approval":
      return ["Waiting for a decision", "warn"];
    case "working":
      return ["The agent is working", "info"];
    case "waiting":
      return isWaiting ? ["Waiting for a person", "warn"] : ["Waiting for the customer", "neutral"];
    case "closed":
      return ["Closed", "neutral"];
  }
}

/** Who has a case, or what it waits for. */
export function StatusBadge(props: Standing): VNode {
  const [label, tone] = standingWords(props);
  return <Badge tone={tone}>{label}</Badge>;
}

/** Anyone can give any name, so the id is always beside it, or word that there is none. */
export function Who({
  of: { customerName, customerId },
}: {
  of: Pick<ListedCase, "customerName" | "customerId">;
}): VNode {
  if (!customerName || customerName === customerId) return <bdi>{customerId ?? "Not signed in"}</bdi>;
  return (
    <>
      <bdi>{customerName}</bdi> (<bdi>{customerId ?? "not signed in"}</bdi>)
    </>
  );
}

function Matches({ matched, missing }: { matched: string[]; missing: string[] }): VNode {
  return (
    <span class="hint clipped matches">
      Has{matched.flatMap((word) => [" ", <mark key={word}>{word}</mark>])}
      {missing.length > 0 && (
        <>
          {" "}
          but not <bdi>“{missing.join("”, “")}”</bdi>
        </>
      )}
    </span>
  );
}

export function CaseRow({ row }: { row: ListedCase }): VNode {
  const { status, assignee, waitingSince, pendingApprovals, handoffReason, dollars } = row;
  const hasPerson = status === "handed_off";
  return (
    <li>
      <a href={caseLink(row.id)}>
        <span class="about">
          <strong class="clipped" dir="auto">
            {row.subject || "No message yet"}
          </strong>
          <span class="muted clipped">
            <Who of={row} />
            {row.channel && ` · ${capitalised(row.channel)}`}
            {hasPerson &&
              handoffReason &&
              handoffReason !== "staff" &&
              ` · ${handoffWords(row.handoffKind ?? handoffReason)}`}
            {!hasPerson && assignee && ` · Assigned to ${assignee}`}
          </span>
          {row.matched && <Matches matched={row.matched} missing={row.missing ?? []} />}
        </span>
        {pendingApprovals > 0 && <Badge tone="warn">{count(pendingApprovals, "card")} to decide</Badge>}
        {(hasPerson || pendingApprovals === 0) && (
          <StatusBadge status={status} assignee={assignee} isWaiting={waitingSince !== null} />
        )}
        <span class="muted cost" title="What the model has cost">
          {dollars > 0 && dollars < 0.01 ? "<$0.01" : `$${amount(dollars)}`}
        </span>
        {waitingSince ? (
          <span class="when">
            waiting <Time at={waitingSince} as="lasted" />
          </span>
        ) : (
          <span class="muted when">
            <Time at={row.updatedAt} />
          </span>
        )}
      </a>
    </li>
  );
}
