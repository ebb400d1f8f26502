import type { VNode } from "preact";
import { useCase } from "../case/context.ts";
import type { CardState } from "../case/log.ts";
import { fieldsOf, inCents, toolWords, useTools, valueWords } from "../tools.ts";
import { Fields } from "../ui/fields.tsx";
import { Badge } from "../ui/parts.tsx";

/** The write on a card, and all that bears on deciding it. */
export function Write({ card: { approval, decided } }: { card: CardState }): VNode {
  const { log } = useCase();
  const { kind, tool, input, facts, reason, rules } = approval;
  const fields = fieldsOf(useTools(), tool);
  const currency = input.currency ?? facts.currency;
  const sums = Object.keys(input).filter((name) => inCents(fields, name) && typeof input[name] === "number");
  const sum = sums.length === 1 && sums.map((name) => valueWords(fields, name, input[name], currency));
  return (
    <>
      <div class="row start unwrapped">
        <h2 class="grow headline">
          {toolWords(tool)}
          {sum && `: ${sum}`}
          <span class="muted">
            {" "}
            for <bdi>{log.customerId ?? "a customer who is not signed in"}</bdi>
          </span>
        </h2>
        {decided ? (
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
      <p class={kind === "unknown" ? "prose muted" : "prose"}>{reason}</p>
      <div class="columns">
        {Object.entries({ "What is asked": input, Facts: facts })
          .filter(([, values]) => Object.keys(values).length > 0)
          .map(([title, values]) => (
            <div key={title}>
              <h3>{title}</h3>
              <Fields of={values} fields={fields} currency={currency} />
            </div>
          ))}
      </div>
      {rules.length > 0 && (
        <div>
          <h3>Rules that bear on it</h3>
          {rules.map((rule) => (
            <p key={rule.id} class="prose">
              <bdi>{rule.text}</bdi> <span class="muted">({rule.author})</span>
            </p>
          ))}
        </div>
      )}
    </>
  );
}
