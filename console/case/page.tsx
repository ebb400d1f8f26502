import type { VNode } from "preact";
import { Board } from "../board/board.tsx";
import { CaseMode } from "../desk.tsx";
import { count, dollars } from "../format.ts";
import { StatusBadge, Who } from "../inbox/row.tsx";
import { boardLink, caseLink, linkTo, type Route } from "../route.ts";
import { Badge, Time, Title } from "../ui/parts.tsx";
import { useCase } from "./context.ts";
import { Conversation } from "./conversation.tsx";
import { FollowCase } from "./follow.tsx";
import { Hands } from "./hands.tsx";
import { Redact } from "./redact.tsx";

export function CasePage({ id, route: { screen, query } }: { id: string; route: Route }): VNode {
  const [step, edit] = [Number(query.step), Number(query.edit)];
  const isBoard = screen === "board";
  return (
    <FollowCase id={id} until={<Title>Case</Title>}>
      <div class="stack loose">
        <Heading isBoard={isBoard} />
        {isBoard ? <Board focus={step ? { step } : edit ? { edit } : undefined} /> : <Conversation />}
      </div>
    </FollowCase>
  );
}

function Heading({ isBoard }: { isBoard: boolean }): VNode {
  const { id, log } = useCase();
  const { status } = log;
  const { assignee, customerId, waitingSince, createdAt, channel } = log.case;
  return (
    <div class="case-heading">
      <div class="row start">
        <div class="grow">
          <Title>{log.title}</Title>
          <p class="row muted facts">
            <StatusBadge status={status} assignee={assignee} isWaiting={waitingSince !== null} />
            <span role="status">
              {log.live.connection !== "live" && <Badge tone="bad">Reconnecting…</Badge>}
            </span>
            {assignee && status !== "handed_off" && <span>assigned to {assignee}</span>}
            {customerId ? (
              <a href={linkTo("inbox", { customer: customerId })} title="All of this customer's cases">
                <Who of={log.case} />
              </a>
            ) : (
              <span>
                <Who of={log.case} />
              </span>
            )}
            <span>
              opened <Time at={createdAt} />
              {channel && ` in ${channel.name}, as ${channel.conversationId.split(" ")[0]}`}
            </span>
            <span>{count(log.steps.length, "step")}</span>
            <span>{dollars(log.dollars)}</span>
            <CaseMode />
            <Redact />
          </p>
        </div>
        <Hands />
      </div>
      <nav class="tabs" aria-label="Case">
        <a href={caseLink(id)} aria-current={isBoard ? undefined : "page"}>
          Conversation
        </a>
        <a href={boardLink(id)} aria-current={isBoard ? "page" : undefined}>
          Board
        </a>
      </nav>
    </div>
  );
}
