import type { Overview } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format.ts";
import { newKey } from "../hooks/draft.ts";
import { linkTo } from "../route.ts";
import { useDesk } from "../session.ts";
import { Button, Confirm } from "../ui/controls.tsx";
import { Time } from "../ui/parts.tsx";

type Stop = Overview["stoppedBy"][number];

const STOP = { text: "All writes are stopped for now.", scope: "all", guard: { tool: "*" } } as const;

/** Anyone on the team can throw it. It is an ordinary rule, which refuses every write in the shop. */
export function StopSwitch({ isOn }: { isOn: boolean }): VNode {
  // One key for as long as the dialog is open, so that trying again cannot place a second rule.
  const [idempotencyKey, setKey] = useState<string>();
  return (
    <>
      <Button class="danger" off={isOn} onPress={() => setKey(newKey())}>
        Stop all writes
      </Button>
      {idempotencyKey && (
        <Confirm
          title="Stop all writes?"
          label="Stop them now"
          work={(client) => client.placeRule(STOP, { idempotencyKey })}
          onClose={() => setKey(undefined)}
        >
          <p>
            The agent will make no refund and no other change, for any customer, even if it was approved. It
            goes on answering. Only a supervisor can lift the stop.
          </p>
        </Confirm>
      )}
    </>
  );
}

export function StopBanner({ rules }: { rules: Stop[] }): VNode {
  const { isSupervisor } = useDesk();
  const [lifting, setLifting] = useState<Stop>();
  return (
    <>
      {rules.map((rule) => (
        <div key={rule.id} class="banner bad row unwrapped" role="alert">
          <p class="grow">
            <strong>All writes are stopped.</strong> <bdi>{rule.author}</bdi> stopped them{" "}
            <Time at={rule.createdAt} />. {rule.text !== STOP.text && <bdi>“{rule.text}”</bdi>}
          </p>
          {isSupervisor && <Button onPress={() => setLifting(rule)}>Lift the stop</Button>}
        </div>
      ))}
      {lifting && (
        <Confirm
          title={`Lift ${lifting.author}'s stop?`}
          label="Let writes run again"
          work={(client) => client.releaseRule(lifting.id, lifting.version)}
          onClose={() => setLifting(undefined)}
        >
          <p>
            The agent goes back to the requests that the stop refused, and may carry them out within seconds.
          </p>
        </Confirm>
      )}
    </>
  );
}

/** A shop-wide rule in plain words holds every write from the moment that it is placed, whatever it turns out to mean. */
export function HeldBanner({ rules }: { rules: Stop[] }): VNode | null {
  const [newest] = rules;
  if (!newest) return null;
  return (
    <div class="banner warn" role="status">
      <p>
        <strong>Every write needs approval</strong> until a supervisor confirms{" "}
        <a href={linkTo("rules")}>
          {rules.length > 1 ? count(rules.length, "shop-wide rule") : `${newest.author}'s rule`}
        </a>
        .
      </p>
    </div>
  );
}
