import type { VNode } from "preact";
import { useAction } from "../hooks/action.ts";
import { Button } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";
import { Time } from "../ui/parts.tsx";
import { useCase } from "./context.ts";

/** What the agent has promised to come back to. */
export function FollowUps(): VNode | null {
  const { id, log } = useCase();
  const action = useAction();
  const { followUps } = log.case;
  if (followUps.length === 0) return null;
  return (
    <section class="card stack" aria-label="Follow-ups">
      <h2>Follow-ups</h2>
      {followUps.map(({ ref, at, note }) => (
        <div key={ref} class="row unwrapped">
          <p class="grow prose">
            <strong>
              <Time at={at} />
            </strong>
            : <bdi>{note}</bdi>
          </p>
          <Button
            off={action.busy}
            onPress={() =>
              action.run((client) => client.case(id).cancelFollowUp(ref), "Cancelling a follow-up")
            }
          >
            Cancel it
          </Button>
        </div>
      ))}
      {log.status === "handed_off" && <p class="hint">They wait until the agent has the case again.</p>}
      <Problem error={action.error} />
    </section>
  );
}
