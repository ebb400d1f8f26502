import type { Rule } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format.ts";
import { useAction } from "../hooks/action.ts";
import { useDraft } from "../hooks/draft.ts";
import { useLoad } from "../hooks/load.ts";
import { caseLink, linkTo } from "../route.ts";
import { useDesk } from "../session.ts";
import { toolWords, useTools } from "../tools.ts";
import { Button, Confirm } from "../ui/controls.tsx";
import { AwaitTools, Problem } from "../ui/loading.tsx";
import { Badge, Fold, Time, type Tone } from "../ui/parts.tsx";
import { isMereNote } from "./dismiss.tsx";
import { RuleEditor } from "./editor.tsx";
import { type Edit, proposedMessage, startingGuard } from "./form.ts";
import { ChangedSince, History } from "./history.tsx";
import { SpellingWarning } from "./warnings.tsx";
import { guardWords, untilWords } from "./words.ts";

const STATES: Record<Rule["state"], [string, Tone]> = {
  unconfirmed: ["Unconfirmed", "warn"],
  enforced: ["Enforced", "good"],
  guidance: ["Guidance", "info"],
  expired: ["Expired", "neutral"],
  released: ["Released", "neutral"],
};

export const isInForce = ({ state }: Rule): boolean => state !== "released" && state !== "expired";

interface Props {
  /** A rule that has left its list is read by itself, to show what became of it. */
  rule: Rule & { isGone?: true };
  linked: boolean;
  /** For a list that is not live, and has to be told when to read again. */
  onChange?(): void;
}

export function RuleCard({ rule: listed, linked, onChange }: Props): VNode {
  const { isSupervisor } = useDesk();
  const draft = useDraft<Edit>(`edit ${listed.id}`);
  const [releasing, setReleasing] = useState(false);
  const isWatched = draft.value !== undefined || releasing;
  const fresh = useLoad(
    `${listed.isGone} ${listed.version} ${isWatched}`,
    async (client) => (listed.isGone || isWatched ? client.rule(listed.id) : null),
    { live: isWatched ? "in view" : undefined },
  );
  // The list is read again after a save, and has the old version until then.
  const [saved, setSaved] = useState(listed);
  const rule = fresh.data ?? (saved.version > listed.version ? saved : listed);
  const { id, version, state, proposal } = rule;
  const [label, tone] = STATES[state];
  const action = useAction();

  if (draft.value && isSupervisor) {
    return (
      <AwaitTools>
        <RuleEditor
          rule={rule}
          edit={draft.value}
          onSaved={setSaved}
          onEdit={(edit) => {
            draft.set(edit);
            if (!edit) onChange?.();
          }}
        />
      </AwaitTools>
    );
  }
  return (
    <article class="card stack rule">
      <div class="row start unwrapped">
        <p class="prose grow" dir="auto">
          <strong>{rule.text}</strong>
        </p>
        <Badge tone={tone}>{isMereNote(rule) ? "Restricts nothing" : label}</Badge>
      </div>
      <Message rule={rule} />
      <Effect rule={rule} />
      {rule.waitingCases.length > 0 && (
        <p class="row hint">
          It is holding a write in:
          {rule.waitingCases.map((caseId, index) => (
            <a key={caseId} href={caseLink(caseId)}>
              case {index + 1}
            </a>
          ))}
        </p>
      )}
      <Byline rule={rule} linked={linked} />
      {isInForce(rule) && isSupervisor && (
        <div class="row">
          <Button onPress={() => draft.set({ base: rule, changes: {} })}>Edit</Button>
          <Button onPress={() => setReleasing(true)}>Release</Button>
          {(proposal?.state === "proposed" || proposal?.state === "none") && (
            <Button
              class="primary"
              off={action.busy}
              onPress={() =>
                action
                  .run((client) => client.editRule(id, { confirm: true, version }), "Confirming a rule")
                  .then(onChange)
              }
            >
              {proposal.state === "proposed"
                ? "Confirm guard"
                : isMereNote(rule)
                  ? "Not a rule"
                  : "Keep as guidance"}
            </Button>
          )}
        </div>
      )}
      <Problem error={action.error} />
      <Fold summary="History">
        <History rule={rule} />
      </Fold>
      {releasing && (
        <Release
          rule={rule}
          onClose={() => {
            setReleasing(false);
            onChange?.();
          }}
        />
      )}
    </article>
  );
}

function Message({ rule }: { rule: Rule }): VNode | null {
  // Confirming a note that restricts nothing dismisses it, so its proposed words would never be said.
  const words = rule.tellCustomer ?? (isMereNote(rule) ? undefined : proposedMessage(rule));
  if (!words) return null;
  return (
    <p class="prose">
      <span class="muted">
        {rule.tellCustomer
          ? "The customer may be told: "
          : "Once it is confirmed, the customer may be told: "}
      </span>
      <bdi>{words}</bdi>
    </p>
  );
}

function Byline({ rule, linked }: { rule: Rule; linked: boolean }): VNode {
  const { author, createdAt, scope, customerId, caseId, expiresAt, releasedAt } = rule;
  return (
    <p class="hint">
      {rule.isNote ? "A private note, in" : "In"} <bdi>{author}</bdi>'s words, for{" "}
      {scope === "customer" && customerId ? (
        <a href={linkTo("inbox", { customer: customerId })}>
          <bdi>{customerId}</bdi>
        </a>
      ) : scope === "all" ? (
        "the whole shop"
      ) : (
        "one case"
      )}
      . Placed <Time at={createdAt} />.{" "}
      {isInForce(rule) && expiresAt && (
        <>
          Expires <Time at={expiresAt} />.{" "}
        </>
      )}
      {!isInForce(rule) && (
        <>
          {releasedAt ? "Released" : "Expired"} <Time at={releasedAt ?? expiresAt ?? createdAt} />.{" "}
        </>
      )}
      {linked && caseId && <a href={caseLink(caseId)}>Open the case</a>}
    </p>
  );
}

/** It releases the version that was on the screen when it opened. A later one has to be read first. */
function Release({ rule, onClose }: { rule: Rule; onClose(): void }): VNode {
  const [version, setVersion] = useState(rule.version);
  const isChanged = rule.version !== version || rule.state === "released";
  return (
    <Confirm
      title="Release this rule?"
      label="Release for good"
      off={isChanged}
      work={(client) => client.releaseRule(rule.id, version)}
      onClose={onClose}
    >
      <p class="prose" dir="auto">
        <strong>{rule.text}</strong>
      </p>
      <Effect rule={rule} />
      {rule.waitingCases.length > 0 && (
        <p>
          The agent then goes back to the writes that it held, in {count(rule.waitingCases.length, "case")}.
        </p>
      )}
      {isChanged && <ChangedSince rule={rule} version={version} onRead={() => setVersion(rule.version)} />}
    </Confirm>
  );
}

/** What the rule does now, and apart from that, what it would do once its proposal is confirmed. */
function Effect({ rule }: { rule: Rule }): VNode | null {
  const tools = useTools();
  const { state, guard, until, proposal } = rule;
  const isOpen = state === "unconfirmed";
  if (!guard && !until && !isOpen) return null;
  return (
    <div class="effect">
      {guard && (
        <p>
          {isOpen && <span class="muted">Still enforced: </span>}
          {guardWords(guard, tools)}
        </p>
      )}
      {until && (guard || until.where) && <p>{untilWords(until, guard, tools)}</p>}
      {isOpen && proposal?.state === "pending" && <p class="loading">A model is proposing a guard…</p>}
      {isOpen && proposal?.state === "none" && (
        <p>A model found nothing in these words that restricts a write.</p>
      )}
      {isOpen && proposal?.state === "failed" && <p>No guard was proposed. Edit the rule to write one.</p>}
      {isOpen && proposal?.state === "proposed" && (
        <>
          <p>
            <span class="muted">Proposed: </span>
            {guardWords(proposal.guard, tools)}
          </p>
          {[until ?? proposal.until].map(
            (release) =>
              release && (
                <p key="until">
                  <span class="muted">Once it is confirmed: </span>
                  {untilWords(release, proposal.guard, tools)}
                </p>
              ),
          )}
        </>
      )}
      {isInForce(rule) && <SpellingWarning {...startingGuard(rule)} />}
      {[guard?.tool].flat().includes("*") && (
        <p class="muted">Covers: {rule.tools.map(toolWords).join(", ")}.</p>
      )}
      {rule.unreached.length > 0 && (
        <p>
          <strong>It cannot hold:</strong> {rule.unreached.map(toolWords).join(", ")}, which do not have the
          fields that it names.
        </p>
      )}
      {isOpen && <p class="muted">Until it is confirmed, any other write in its scope needs approval.</p>}
    </div>
  );
}
