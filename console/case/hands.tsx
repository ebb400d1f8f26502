import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction, type Work } from "../hooks/action.ts";
import { useDesk } from "../session.ts";
import { isRevoked, usePeople } from "../team.tsx";
import { Button, Confirm } from "../ui/controls.tsx";
import { Await, Problem } from "../ui/loading.tsx";
import { Dialog } from "../ui/parts.tsx";
import { useCase } from "./context.ts";
import { CardsLost, cardsLostBy } from "./warnings.tsx";

/**
 * The buttons that change who has a case. Each keeps its place whatever the status, and is only switched off, so
 * a click that comes just after a colleague's never lands on the opposite action.
 */
export function Hands(): VNode {
  const { id, log, seen } = useCase();
  const { status, assignee, unanswered } = log;
  const action = useAction();
  const [asking, setAsking] = useState<"take over" | "close" | "assign">();
  const stopAsking = (): void => setAsking(undefined);
  const takeOver: Work = (client) => client.case(id).handOff(undefined, { seen });
  const close: Work = (client) => client.case(id).close({ seen });
  const isClosed = status === "closed";
  const hasPerson = status === "handed_off";
  return (
    <div class="stack hands">
      <div class="row">
        <Button
          off={action.busy || (hasPerson && assignee !== null && !log.outage)}
          onPress={() =>
            cardsLostBy(log, "takeover").length > 0 ? setAsking("take over") : action.run(takeOver)
          }
        >
          Take over
        </Button>
        <Button
          class="resume"
          off={action.busy || !(hasPerson || isClosed)}
          onPress={() => action.run((client) => client.case(id).resume({ seen }))}
        >
          {isClosed ? "Reopen" : "Resume the agent"}
        </Button>
        <Button off={isClosed} onPress={() => setAsking("assign")}>
          Assign
        </Button>
        <Button
          off={action.busy || isClosed}
          onPress={() =>
            unanswered || cardsLostBy(log, "close").length > 0 ? setAsking("close") : action.run(close)
          }
        >
          Close case
        </Button>
      </div>
      <Problem error={action.error} />
      {asking === "take over" && (
        <Confirm title="Take this case over?" label="Take over anyway" work={takeOver} onClose={stopAsking}>
          <CardsLost by="takeover" />
        </Confirm>
      )}
      {asking === "close" && (
        <Confirm title="Close this case?" label="Close anyway" work={close} onClose={stopAsking}>
          {unanswered && (
            <>
              <p>The customer's last message has not been answered:</p>
              <blockquote class="effect prose quoted" dir="auto">
                {unanswered.text || "(a file)"}
              </blockquote>
            </>
          )}
          <CardsLost by="close" />
        </Confirm>
      )}
      {asking === "assign" && <Assign onClose={stopAsking} />}
    </div>
  );
}

function Assign({ onClose }: { onClose(): void }): VNode {
  const { id, log, seen } = useCase();
  const { name } = useDesk();
  const people = usePeople();
  const action = useAction();
  const choice = (assignee: string | null, label: string): VNode => (
    <Button
      key={label}
      off={action.busy || assignee === log.assignee}
      onPress={async () =>
        (await action.run((client) => client.case(id).assign(assignee, { seen }))) && onClose()
      }
    >
      {label}
    </Button>
  );
  return (
    <Dialog title="Assign this case to" class="small" onClose={onClose}>
      <div class="row">
        {choice(name, "Me")}
        {choice(null, "Nobody")}
      </div>
      <Await loaded={people}>
        {(items) => (
          <div class="row">
            {items
              .filter((each) => each.name !== name && !isRevoked(each))
              .map((each) => choice(each.name, each.name))}
          </div>
        )}
      </Await>
      <Problem error={action.error} />
    </Dialog>
  );
}
