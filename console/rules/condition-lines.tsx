import type { ToolField } from "caseboard/client";
import type { VNode } from "preact";
import { capitalised } from "../format.ts";
import { fieldWords } from "../money.ts";
import { inCents } from "../tools.ts";
import { type Condition, OPERATORS, shownValue } from "./conditions.ts";

export function ConditionLines(props: {
  title: string;
  fields: ToolField[];
  lines: Condition[];
  onChange(lines: Condition[]): void;
}): VNode {
  const { title, fields, lines, onChange } = props;
  return (
    <fieldset>
      <legend>{title}</legend>
      {lines.map((line, index) => (
        <Line
          key={index}
          line={line}
          fields={fields}
          set={(change) => onChange(lines.with(index, { ...line, ...change }))}
          remove={() => onChange(lines.toSpliced(index, 1))}
        />
      ))}
      <button
        type="button"
        class="quiet"
        onClick={() => onChange([...lines, { field: "", operator: "is", value: "", typed: "" }])}
      >
        Add a condition
      </button>
    </fieldset>
  );
}

function Line(props: {
  line: Condition;
  fields: ToolField[];
  set(change: Partial<Condition>): void;
  remove(): void;
}): VNode {
  const { line, fields, set } = props;
  const known = fields.filter(({ name }) => name === line.field);
  const isSum = inCents(fields, line.field);
  const hasChoices = known.length > 0 && known.every(({ choices }) => choices);
  const value = shownValue(line, fields);
  // A tool's result, and a field that its tool does not list, can only be named by typing.
  const isListed = fields.length > 0 && !fields.some(({ name }) => name.endsWith("*"));
  const choose = (field: string): void =>
    set({ field, typed: isListed ? "" : line.typed, operator: inCents(fields, field) ? "gt" : "is" });
  return (
    <div class="condition">
      {isListed ? (
        <select
          required
          aria-label="Field"
          value={line.field}
          onChange={(event) => choose(event.currentTarget.value)}
        >
          {[...new Set([line.field, ...fields.map(({ name }) => name)])].toSorted().map((name) => (
            <option key={name} value={name}>
              {name ? capitalised(fieldWords(name)) : "Choose…"}
            </option>
          ))}
        </select>
      ) : (
        <input
          required
          aria-label="Field"
          placeholder={fields.map(({ name }) => name).join(", ") || "A field of the answer"}
          value={line.field}
          onInput={(event) => set({ field: event.currentTarget.value })}
        />
      )}
      <select
        aria-label="Test"
        value={line.operator}
        onChange={(event) => set({ operator: event.currentTarget.value as Condition["operator"] })}
      >
        {Object.entries(OPERATORS)
          .filter(([operator]) => !hasChoices || operator === "is" || operator === line.operator)
          .map(([operator, label]) => (
            <option key={operator} value={operator}>
              {label}
            </option>
          ))}
      </select>
      {hasChoices && line.operator === "is" && !isSum ? (
        <select
          required
          aria-label="Value"
          value={value}
          onChange={(event) => set({ typed: event.currentTarget.value })}
        >
          {[...new Set([value, ...known.flatMap(({ choices = [] }) => choices.map(String))])]
            .toSorted()
            .map((choice) => (
              <option key={choice} value={choice}>
                {choice || "Choose…"}
              </option>
            ))}
        </select>
      ) : (
        <input
          required
          aria-label="Value"
          inputMode={isSum ? "decimal" : undefined}
          placeholder={
            isSum ? shownValue({ field: line.field, value: 3_000 }, fields) : known[0]?.description
          }
          value={value}
          onInput={(event) => set({ typed: event.currentTarget.value })}
        />
      )}
      <button
        type="button"
        class="quiet"
        aria-label={`Remove the condition on ${fieldWords(line.field)}`}
        onClick={props.remove}
      >
        ×
      </button>
    </div>
  );
}
