import type { ToolField } from "caseboard/client";
import type { VNode } from "preact";
import { fieldWords } from "../money.ts";
import { inCents } from "../tools.ts";
import { shownValue } from "./conditions.ts";
import type { TotalForm } from "./form.ts";
import { periodWords } from "./words.ts";

const PERIODS = [1, 24, 7 * 24, 30 * 24];

export function TotalLimit(props: {
  total: TotalForm | null;
  fields: ToolField[];
  onChange(total: TotalForm | null): void;
}): VNode {
  const { total, fields, onChange } = props;
  const summable = [
    ...new Set(fields.filter(({ choices, name }) => !choices && !name.endsWith("*")).map(({ name }) => name)),
  ];
  const first: TotalForm = {
    field: summable.find((name) => inCents(fields, name)) ?? "",
    value: 0,
    typed: "",
    per: "customer",
    hours: 24,
  };
  const set = (change: Partial<TotalForm>): void => onChange({ ...(total ?? first), ...change });
  return (
    <fieldset>
      <legend class="unseen">A limit on a total</legend>
      <label class="choice">
        <input type="checkbox" checked={total !== null} onChange={() => onChange(total ? null : first)} />
        Only once a total is passed
      </label>
      {total && (
        <div class="columns">
          <label>
            Add up
            <select
              value={total.field}
              onChange={(event) => set({ field: event.currentTarget.value, typed: "" })}
            >
              {[...new Set(["", total.field, ...summable])].map((name) => (
                <option key={name} value={name}>
                  {name ? `The ${fieldWords(name)}` : "The number of calls"}
                </option>
              ))}
            </select>
          </label>
          <label>
            Allow at most
            <input
              required
              inputMode="decimal"
              value={shownValue(total, fields)}
              onInput={(event) => set({ typed: event.currentTarget.value })}
            />
          </label>
          <label>
            Counted for
            <select
              value={total.per}
              onChange={(event) => set({ per: event.currentTarget.value as TotalForm["per"] })}
            >
              <option value="customer">Each customer</option>
              <option value="shop">The whole shop</option>
            </select>
          </label>
          <label>
            In any
            <select
              value={total.hours}
              onChange={(event) => set({ hours: Number(event.currentTarget.value) })}
            >
              {[...new Set([...PERIODS, total.hours])].map((hours) => (
                <option key={hours} value={hours}>
                  {periodWords(hours)}
                </option>
              ))}
            </select>
          </label>
        </div>
      )}
    </fieldset>
  );
}
