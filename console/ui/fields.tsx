import type { ToolField } from "caseboard/client";
import type { VNode } from "preact";
import { capitalised } from "../format.ts";
import { fieldWords } from "../money.ts";
import { valueWords } from "../tools.ts";

interface Props {
  of: object;
  /** What the tool says of its fields, which may tell that one is in cents. */
  fields?: ToolField[];
  currency?: unknown;
  /** The dotted name of `of`, when it is nested. */
  path?: string;
}

/** An object as labels and values, however deeply it nests. */
export function Fields({ of, fields = [], currency, path }: Props): VNode {
  const isList = Array.isArray(of);
  const ownCurrency = "currency" in of ? of.currency : currency;
  return (
    <dl class="fields">
      {Object.entries(of).map(([key, value]) => {
        const name = isList ? (path ?? "") : [path, key].filter(Boolean).join(".");
        const isNested = [value].flat().some((each) => typeof each === "object" && each !== null);
        const shown = (each: unknown): string => valueWords(fields, name, each, ownCurrency);
        return (
          <div key={key} class={isNested ? "nested" : undefined}>
            <dt>{isList ? Number(key) + 1 : capitalised(fieldWords(key))}</dt>
            <dd dir="auto">
              {isNested ? (
                <Fields of={value} fields={fields} currency={ownCurrency} path={name} />
              ) : (
                [value].flat().map(shown).join("\n") || "none"
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
