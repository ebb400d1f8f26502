import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../hooks/action.ts";
import { useDesk } from "../session.ts";
import { isRevoked, usePeople } from "../team.tsx";
import { Button } from "../ui/controls.tsx";
import { Await, Problem } from "../ui/loading.tsx";
import { Dialog } from "../ui/parts.tsx";
import { useCase } from "./context.ts";
import { type CaseWork, cardsLostBy, useSeenAtOpening, Warning } from "./warnings.tsx";

const takeOver: CaseWork = (supportCase, seen) => supportCase.handOff(undefined, { seen });
const resume: CaseWork = (supportCase, seen) => supportCase.resume({ seen });
const close: CaseWork = (supportCase, seen) => supportCase.close({ seen });

/**
 * The buttons that change who has a case. Each keeps its place whatever the status, and is only switched off, so
 * a click that comes just after a colleague's never lands on the opposite action.
 */
export function Hands(): VNode {
  const { id, log, seen } = useCase();
  const { status } = log;
  const { assignee, outage, owed } = log.case;
  const action = useAction();
  const [asking, setAsking] = useState<"take over" | "close" | "assign">();
  const stopAsking = (): void => setAsking(undefined);
  const run = (work: CaseWork, what: string): unknown =>
    action.run((client) => work(client.case(id), seen), what);
  const isClosed = status === "closed";
  const hasPerson = status === "handed_off";
  return (
    <div class="stack hands">
      <div class="row">
        <Button
          class="take"
          off={action.busy || (hasPerson && assignee !== null && !outage)}
          onPress={() =>
            cardsLostBy(log, "takeover").length > 0 ? setAsking("take over") : run(takeOver, "Your takeover")
          }
        >
          {isClosed ? "Reopen" : "Take over"}
        </Button>
        <Button
          off={action.busy || !(hasPerson || isClosed)}
          onPress={() => run(resume, "Resuming the agent")}
        >
          Resume the agent
        </Button>
        <Button off={isClosed} onPress={() => setAsking("assign")}>
          Assign
        </Button>
        <Button
          off={action.busy || isClosed}
          onPress={() =>
            owed.length > 0 || cardsLostBy(log, "close").length > 0
              ? setAsking("close")
              : run(close, "Closing the case")
          }
        >
          Close case
        </Button>
      </div>
      <Problem error={action.error} />
      {asking === "take over" && (
        <Warning
          of="takeover"
          title="Take this case over?"
          label="Take over anyway"
          work={takeOver}
          onClose={stopAsking}
        />
      )}
      {asking === "close" && (
        <Warning of="close" title="Close this case?" label="Close anyway" work={close} onClose={stopAsking} />
      )}
      {asking === "assign" && <Assign onClose={stopAsking} />}
    </div>
  );
}

function Assign({ onClose }: { onClose(): void }): VNode {
  const { id, log } = useCase();
  const { seen, outdated } = useSeenAtOpening();
  const { name } = useDesk();
  const people = usePeople();
  const action = useAction();
  const choice = (assignee: string | null, label: string): VNode => (
    <Button
      key={label}
      off={action.busy || outdated !== undefined || assignee === log.case.assignee}
      onPress={async () =>
        (await action.run((client) => client.case(id).assign(assignee, { seen }), "Assigning the case")) &&
        onClose()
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
      {outdated && !action.busy && (
        <p class="notice warn" role="alert">
          {outdated}
        </p>
      )}
      <Problem error={action.error} />
    </Dialog>
  );
}
