import type { VNode } from "preact";
import { Deck } from "../cards/deck.tsx";
import { UnusedWords } from "../cards/unused.tsx";
import { useLoad } from "../hooks/load.ts";
import { CaseRules } from "../rules/page.tsx";
import { Fields } from "../ui/fields.tsx";
import { Await } from "../ui/loading.tsx";
import { Empty, Time } from "../ui/parts.tsx";
import { useCase } from "./context.ts";
import { FollowUps } from "./follow-ups.tsx";
import { Handoff } from "./handoff.tsx";
import { WithRefs } from "./refs.tsx";
import { Reply } from "./reply.tsx";
import { Timeline } from "./timeline.tsx";

export function Conversation(): VNode {
  const { id, log } = useCase();
  const { metadata } = log.case;
  return (
    <div class="case-layout">
      <div class="stack attention">
        <Deck />
        <UnusedWords />
        <Handoff />
        <FollowUps />
      </div>
      <div class="card thread">
        <Timeline />
        <Reply />
      </div>
      <div class="stack side">
        {Object.keys(metadata).length > 0 && (
          <>
            <h2>About this case</h2>
            <div class="card">
              <Fields of={metadata} />
            </div>
          </>
        )}
        <h2>Rules</h2>
        <CaseRules caseId={id} />
        <h2>The agent's notes</h2>
        <Notes />
      </div>
    </div>
  );
}

function Notes(): VNode {
  const { id, log } = useCase();
  const notes = useLoad(`${log.notesWritten} ${log.case.customerId}`, (client) => client.case(id).notes());
  return (
    <Await loaded={notes}>
      {({ items }) =>
        items.length === 0 ? (
          <Empty>The agent has written no notes.</Empty>
        ) : (
          <ul class="card stack">
            {items.map(({ key, scope, text, updatedAt }) => (
              <li key={scope + key}>
                <p class="prose" dir="auto">
                  {/* A customer's note may come from another case, whose refs are not this one's. */}
                  {scope === "case" ? <WithRefs text={text} /> : text}
                </p>
                <p class="hint">
                  <bdi>{key}</bdi>, on the {scope}, <Time at={updatedAt} />
                </p>
              </li>
            ))}
          </ul>
        )
      }
    </Await>
  );
}
