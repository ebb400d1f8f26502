import type { Approval, ToolField } from "caseboard/client";
import type { VNode } from "preact";
import { capitalised, parsed, textOf } from "../format.ts";
import { type Draft, useDraft } from "../hooks/draft.ts";
import { centsIn, decimalsOf, fieldWords, numberIn } from "../money.ts";
import { fieldsOf, inCents, useTools, valueWords } from "../tools.ts";

/** What an approver has typed over the fields of a call, by name. */
type Typed = Record<string, string>;

const currencyOf = ({ input, facts }: Approval): unknown => input.currency ?? facts.currency;

/** The call's input with the approver's changes. Each field keeps its type, and it throws if one cannot be read. */
function withChanges(approval: Approval, fields: ToolField[], typed: Typed): Approval["input"] {
  const changes = Object.entries(typed).map(([name, text]) => {
    const was = approval.input[name];
    if (typeof was === "string") return [name, text.trim()];
    if (typeof was === "number")
      return [
        name,
        inCents(fields, name) ? centsIn(text, typed.currency ?? currencyOf(approval)) : numberIn(text),
      ];
    if (parsed(text) === undefined) throw new Error(`${capitalised(fieldWords(name))} is not valid JSON.`);
    return [name, parsed(text)];
  });
  return { ...approval.input, ...Object.fromEntries(changes) };
}

export function useChange(approval: Approval): Draft<Typed> & { input?: Approval["input"]; error?: Error } {
  const typed = useDraft<Typed>(`input ${approval.id}`);
  const fields = fieldsOf(useTools(), approval.tool);
  try {
    return { ...typed, input: typed.value && withChanges(approval, fields, typed.value) };
  } catch (error) {
    return { ...typed, error: error as Error };
  }
}

export function ChangeInput(props: {
  approval: Approval;
  typed: Typed;
  onChange(typed: Typed): void;
}): VNode {
  const { approval, typed, onChange } = props;
  const fields = fieldsOf(useTools(), approval.tool);
  const currency = currencyOf(approval);
  const decimals = decimalsOf(currency);
  return (
    <div class="columns">
      {Object.entries(approval.input).map(([name, was]) => {
        const isMoney = typeof was === "number" && inCents(fields, name);
        const choices =
          typeof was === "boolean" ? [true, false] : fields.find((field) => field.name === name)?.choices;
        const id = `${approval.id}.${encodeURIComponent(name)}`;
        const control = {
          id,
          value: typed[name] ?? (isMoney ? (was / 10 ** decimals).toFixed(decimals) : textOf(was)),
          onInput: (event: { currentTarget: { value: string } }) =>
            onChange({ ...typed, [name]: event.currentTarget.value }),
        };
        return (
          <label key={name} for={id}>
            {capitalised(fieldWords(name))}
            {choices && typeof was !== "object" ? (
              <select {...control}>
                {choices.map((choice) => (
                  <option key={choice} value={String(choice)}>
                    {valueWords(fields, name, choice, currency)}
                  </option>
                ))}
              </select>
            ) : (
              <textarea rows={typeof was === "object" ? 3 : 1} dir="auto" {...control} />
            )}
          </label>
        );
      })}
    </div>
  );
}
