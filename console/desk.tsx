import type { Desk } from "caseboard/client";
import type { VNode } from "preact";
import { useCase } from "./case/context.ts";
import { useDesk } from "./session.ts";
import { Ask } from "./ui/controls.tsx";
import { Badge, Time } from "./ui/parts.tsx";

/** Anyone on the team can throw it. */
export function DraftSwitch({ desk }: { desk: Desk | undefined }): VNode {
  return (
    <Ask
      class="danger"
      off={desk?.mode === "draft"}
      button="Draft all replies"
      title="Make every case a draft?"
      label="Make them drafts now"
      work={(client) => client.changeDesk({ mode: "draft" })}
    >
      Nothing will reach a customer, and no refund or other change will run, until a person approves it. That
      includes replies that are being written. Only a supervisor can end this.
    </Ask>
  );
}

export function DraftBanner({ desk }: { desk: Desk | undefined }): VNode | null {
  const { isSupervisor } = useDesk();
  if (!desk?.mode) return null;
  return (
    <div class="banner warn row unwrapped" role="alert">
      <p class="grow">
        <strong>Every case is a draft.</strong> <bdi>{desk.modeBy}</bdi> switched this on{" "}
        {desk.modeAt && <Time at={desk.modeAt} />}. A person sends each reply, and approves each change.
      </p>
      {isSupervisor && (
        <Ask
          button="Switch it off"
          title="Let the agent answer by itself again?"
          label="Let it answer"
          work={(client) => client.changeDesk({ mode: null })}
        >
          Each case goes back to its own mode, but one in which a person has written meanwhile stays a draft.
          Drafts that are waiting still need a person to send them.
        </Ask>
      )}
    </div>
  );
}

/** The mode of the case on the screen, and the way to change it. */
export function CaseMode(): VNode {
  const { isSupervisor } = useDesk();
  const { id, log } = useCase();
  const { mode, draftedBy } = log.case;
  const isDraft = mode === "draft";
  return (
    <span class="row">
      {isDraft && <Badge tone="info">Draft mode</Badge>}
      {draftedBy !== "desk" && (isSupervisor || !isDraft) && (
        <Ask
          key={mode}
          class="quiet"
          button={isDraft ? "Go live" : "Make it a draft"}
          title={isDraft ? "Let this case go live?" : "Make this case a draft?"}
          label={isDraft ? "Let it go live" : "Draft its replies"}
          work={(client) => client.case(id).setMode(isDraft ? "live" : "draft")}
        >
          {isDraft
            ? "The agent will answer and make changes by itself. A draft that is waiting still needs a person to send it."
            : "A person will send each of the agent's replies, and approve each change."}
        </Ask>
      )}
    </span>
  );
}
