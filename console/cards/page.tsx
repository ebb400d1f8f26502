import type { ListedCase } from "caseboard/client";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useCase } from "../case/context.ts";
import { FollowCase } from "../case/follow.tsx";
import { Timeline } from "../case/timeline.tsx";
import { count } from "../format.ts";
import { usePages, useSteady } from "../hooks/load.ts";
import { Who } from "../inbox/row.tsx";
import { caseLink, linkTo } from "../route.ts";
import { Await, More } from "../ui/loading.tsx";
import { Badge, Empty, Time, Title } from "../ui/parts.tsx";
import { Deck } from "./deck.tsx";
import { UnusedWords } from "./unused.tsx";

const approvalsLink = (caseId: string): string => linkTo("approvals", { case: caseId });

/** The cases that have a card, the longest wait first, beside the one that is being decided. */
export function ApprovalsPage({ caseId }: { caseId: string | undefined }): VNode {
  const list = usePages("approvals", (client, cursor) =>
    client.cases({ withApprovals: true, needsPerson: true, cursor }),
  );
  const rows = useSteady(list.data?.items ?? []);
  const place = rows.findIndex(({ id }) => id === caseId);
  const next = [...rows.slice(place + 1), ...rows].find(({ id, isGone }) => !isGone && id !== caseId);
  useLayoutEffect(() => {
    if (!caseId && next) location.replace(approvalsLink(next.id));
  }, [caseId, next?.id]);
  const side = useRef<HTMLElement>(null);
  // Where the list scrolls by itself, it follows the case on show. On a phone it is the page that would scroll.
  useLayoutEffect(() => {
    const isOwnScroller = side.current && side.current.scrollHeight > side.current.clientHeight;
    if (isOwnScroller)
      side.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  }, [caseId, place >= 0]);
  const goOn = next && (() => location.replace(approvalsLink(next.id)));
  return (
    <div class="stack loose">
      <Title>Approvals</Title>
      <Await loaded={list}>
        {() =>
          caseId ? (
            <div class="approvals">
              <FollowCase key={caseId} id={caseId}>
                <Deciding onNextCase={goOn} />
              </FollowCase>
              <nav ref={side} aria-label="Cases with cards">
                <ul class="card rows cases">
                  {rows.map((row) => (
                    <Row key={row.id} row={row} isCurrent={row.id === caseId} />
                  ))}
                </ul>
                <More list={list} />
              </nav>
            </div>
          ) : (
            <Empty>No card is waiting for a decision.</Empty>
          )
        }
      </Await>
    </div>
  );
}

function Row({ row, isCurrent }: { row: ListedCase & { isGone?: true }; isCurrent: boolean }): VNode {
  return (
    <li>
      <a
        href={approvalsLink(row.id)}
        aria-current={isCurrent}
        onClick={() => matchMedia("(width < 60rem)").matches && scrollTo(0, 0)}
      >
        <span class="about">
          <strong class="clipped" dir="auto">
            {row.subject}
          </strong>
          <span class="muted clipped">
            <Who of={row} />
            {row.waitingSince && !row.isGone && (
              <>
                {" · "}
                <Time at={row.waitingSince} as="lasted" />
              </>
            )}
          </span>
        </span>
        {row.isGone ? (
          <Badge>Settled</Badge>
        ) : (
          <Badge tone="warn">{count(row.pendingApprovals, "card")}</Badge>
        )}
      </a>
    </li>
  );
}

function Deciding({ onNextCase }: { onNextCase?(): void }): VNode {
  const { id, log } = useCase();
  const settled = (
    <div class="stack">
      <Empty>This case has no card left to decide.</Empty>
      {onNextCase && (
        <button type="button" class="more" onClick={onNextCase}>
          Next case
        </button>
      )}
    </div>
  );
  return (
    <div class="deciding">
      <div class="stack">
        <Deck takesFocus onNextCase={onNextCase} orElse={settled} />
        <UnusedWords />
      </div>
      <div class="stack">
        <p class="row unwrapped deck">
          <a class="clipped" href={caseLink(id)} dir="auto">
            {log.title}
          </a>
          {log.live.connection !== "live" && <Badge tone="bad">Reconnecting…</Badge>}
        </p>
        <div class="card thread">
          <Timeline />
        </div>
      </div>
    </div>
  );
}
