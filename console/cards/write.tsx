import type { Approval } from "caseboard/client";
import type { VNode } from "preact";
import { useCase } from "../case/context.ts";
import { capitalised } from "../format.ts";
import { useLoad } from "../hooks/load.ts";
import { fieldWords } from "../money.ts";
import { fieldsOf, inCents, toolWords, useTools, valueWords } from "../tools.ts";
import { Fields } from "../ui/fields.tsx";
import { Badge } from "../ui/parts.tsx";

/** A reason names the case of an earlier write for a helpdesk's note. Here the history links to that case. */
const CASE_ID = /\bcase case_\w+, /g;

type Facts = Approval["facts"];

/** The write on a card: what is asked, why it needs a person, and the facts as they are now. */
export function Write(props: {
  approval: Approval;
  isSettled: boolean;
  /** The input as its approver has changed it. */
  changed?: Approval["input"];
}): VNode {
  const { approval, isSettled, changed = approval.input } = props;
  const { log } = useCase();
  const { id, kind, tool, input, facts, reason, changes } = approval;
  const tools = useTools();
  const fields = fieldsOf(tools, tool);
  const volatile = tools.find(({ name }) => name === tool)?.volatileFacts ?? [];
  const currency = input.currency ?? facts.currency;
  const sums = Object.keys(input).filter((name) => inCents(fields, name) && typeof input[name] === "number");
  const sum =
    sums.length === 1 &&
    sums.map((name) => valueWords(fields, name, changed[name], changed.currency ?? currency));
  // A settled card is a record, so it drops today's facts and shows its own.
  const current = useLoad(`${id} ${isSettled}`, async (client) =>
    isSettled || Object.keys(facts).length === 0 ? null : (await client.currentFacts(id)).facts,
  );
  const moved = (name: string, from: unknown, to: unknown, label = fieldWords(name)): string =>
    `${capitalised(label)}: ${valueWords(fields, name, from, currency)} → ${valueWords(fields, name, to, currency)}`;
  const movedSince = differences(facts, current.data ?? facts)
    .filter(([path]) => !volatile.some((name) => `${path}.`.startsWith(`${name}.`)))
    .map((each) => moved(...each));
  return (
    <>
      <div class="row start unwrapped">
        <h2 class="grow headline">
          {toolWords(tool)}
          {sum && `: ${sum}`}
          <span class="muted">
            {" "}
            for <bdi>{log.case.customerId ?? "someone not signed in"}</bdi>
          </span>
        </h2>
        {isSettled ? (
          <Badge>Settled</Badge>
        ) : kind === "unknown" ? (
          <Badge tone="bad">Outcome unknown</Badge>
        ) : (
          <Badge tone="warn">Needs approval</Badge>
        )}
      </div>
      {kind === "unknown" && (
        <p>
          This write was sent, and no answer came. Look in the system that it writes to, and say what you
          find.
        </p>
      )}
      <p class={kind === "unknown" ? "prose muted" : "prose"}>{reason.replace(CASE_ID, "")}</p>
      <div class="columns">
        <div>
          <h3>What is asked</h3>
          <Fields of={input} fields={fields} currency={currency} />
        </div>
        {Object.keys(facts).length > 0 && (
          <div>
            <h3>
              Facts,{" "}
              {current.data ? "as they are now" : `when it was ${kind === "unknown" ? "sent" : "asked"}`}
            </h3>
            <Fields of={current.data ?? facts} fields={fields} currency={currency} />
          </div>
        )}
      </div>
      <Moved
        title="Changed since the last card for this was approved"
        lines={changes.map(({ field, of = "", from, to }) =>
          field === "definition"
            ? "The tool itself was changed."
            : field.startsWith("total.")
              ? moved(of, from, to, "the total that a rule counts")
              : moved(field.replace(/^facts\./, ""), from, to),
        )}
      />
      <Moved
        title={
          kind === "unknown"
            ? "Changed since it was sent"
            : "Changed since it was asked, so approving may raise a new card"
        }
        lines={movedSince}
      />
      <Moved
        title={isSettled ? "Changed by its approver" : "Your change"}
        lines={differences(input, changed).map((each) => moved(...each))}
      />
    </>
  );
}

/** Nested facts are compared one value at a time, so that each is shown in words and money. */
function differences(before: Facts, now: Facts, path = ""): [name: string, from: unknown, to: unknown][] {
  return Object.keys({ ...before, ...now }).flatMap((key) => {
    const pair = [before[key], now[key]] as const;
    const [from, to] = pair.map((value) => (typeof value === "object" ? (value as Facts | null) : null));
    if (from || to) return differences(from ?? {}, to ?? {}, `${path}${key}.`);
    return pair[0] === pair[1] ? [] : [[path + key, ...pair]];
  });
}

function Moved({ title, lines }: { title: string; lines: string[] }): VNode | null {
  if (lines.length === 0) return null;
  return (
    <div class="fate warn">
      <strong>{title}</strong>
      {lines.map((line) => (
        <p key={line}>{line}</p>
      ))}
    </div>
  );
}
