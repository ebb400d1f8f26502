import type { ListedCase } from "caseboard/client";
import type { VNode } from "preact";
import { handoffWords } from "../case/words.ts";
import { amount, count } from "../format.ts";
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
            <bdi>{row.customerId ?? "Not signed in"}</bdi>
            {hasPerson && handoffReason && handoffReason !== "staff" && ` · ${handoffWords(handoffReason)}`}
            {!hasPerson && assignee && ` · Assigned to ${assignee}`}
          </span>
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
