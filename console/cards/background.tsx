import type { Approval } from "caseboard/client";
import type { VNode } from "preact";
import { useCase } from "../case/context.ts";
import { useAction } from "../hooks/action.ts";
import { fieldWords } from "../money.ts";
import { caseLink } from "../route.ts";
import { periodWords } from "../rules/words.ts";
import { useDesk } from "../session.ts";
import { callWords, fieldsOf, useTools, valueWords } from "../tools.ts";
import { Button } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";
import { Time } from "../ui/parts.tsx";

const EARLIER: Record<string, string> = {
  denied: "Denied",
  done: "Done",
  waiting: "Waiting for approval",
  withdrawn: "Withdrawn",
  running: "Running",
  unknown: "Sent, with an unknown outcome",
};

/** What else an approver should know: the rules, earlier tries at the same thing, and the customer's latest words. */
export function Background({ approval }: { approval: Approval }): VNode {
  const { rules, history, since, isIncomplete } = approval;
  const currency = approval.input.currency ?? approval.facts.currency;
  const { id } = useCase();
  const tools = useTools();
  return (
    <>
      {isIncomplete && (
        <p class="fate warn">
          The current rules and earlier tries could not be read just now, so some may be missing here.
        </p>
      )}
      {rules.length > 0 && (
        <div>
          <h3>Rules that bear on it</h3>
          {rules.map((rule) => (
            <RuleLine
              key={rule.id}
              rule={rule}
              inWords={(field, value) => valueWords(fieldsOf(tools, approval.tool), field, value, currency)}
            />
          ))}
        </div>
      )}
      {history.length > 0 && (
        <div class="stack">
          <h3>Earlier, for the same thing</h3>
          {history.map(({ caseId, state, tool, input, at, by, reason }, index) => (
            <div key={index} class={state === "denied" ? "fate bad" : "effect"}>
              <p>
                <strong>
                  {EARLIER[state] ?? state}
                  {by && state === "denied" && ` by ${by}`}
                </strong>
                , <Time at={at} />
                {caseId && caseId !== id && (
                  <>
                    , in <a href={caseLink(caseId)}>another case</a>
                  </>
                )}
                . {callWords(tools, tool, input, currency)}
              </p>
              {reason && (
                <p class="prose" dir="auto">
                  “{reason}”
                </p>
              )}
            </div>
          ))}
        </div>
      )}
      {since.length > 0 && (
        <div class="fate warn">
          <strong>The customer has written since</strong>
          {since.map(({ ref, text }) => (
            <p key={ref} class="prose" dir="auto">
              “{text || "(a file)"}”
            </p>
          ))}
        </div>
      )}
    </>
  );
}

interface RuleProps {
  rule: Approval["rules"][number];
  /** Shows a value of the card's tool as the rest of the card does. */
  inWords(field: string, value: number): string;
}

function RunningTotal({ rule: { total }, inWords }: RuleProps): VNode | null {
  if (!total) return null;
  const { of = "", gt, per, hours, sum, sumWhenAsked = sum } = total;
  const hasGrown = sum > sumWhenAsked;
  return (
    <div class={hasGrown ? "fate warn" : "effect"}>
      <p>
        With this one, the {per}'s {of ? `total ${fieldWords(of)}` : "number of calls"} in{" "}
        {periodWords(hours)} comes to <strong>{inWords(of, sum)}</strong>. The limit is {inWords(of, gt)}.
        {hasGrown &&
          ` It came to ${inWords(of, sumWhenAsked)} when this was asked, so approving raises a new card.`}
      </p>
    </div>
  );
}

function RuleLine({ rule, inWords }: RuleProps): VNode {
  const { isSupervisor } = useDesk();
  const action = useAction();
  return (
    <>
      <div class="row">
        <p class="prose grow">
          <bdi>{rule.text}</bdi>{" "}
          <span class="muted">
            (<bdi>{rule.author}</bdi>
            {rule.restrictsNothing && "; it seems to restrict nothing"})
          </span>
        </p>
        {rule.restrictsNothing && isSupervisor && (
          <Button off={action.busy} onPress={() => action.run((client) => client.dismissRules([rule.id]))}>
            Not a rule
          </Button>
        )}
      </div>
      <RunningTotal rule={rule} inWords={inWords} />
      <Problem error={action.error} />
    </>
  );
}
