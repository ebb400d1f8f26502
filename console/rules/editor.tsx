import type { Client, Rule } from "caseboard/client";
import type { VNode } from "preact";
import { useAction } from "../hooks/action.ts";
import { fieldsOf, toolWords, useTools } from "../tools.ts";
import { Form, focus } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";
import { ConditionLines } from "./condition-lines.tsx";
import { priced } from "./conditions.ts";
import {
  ANY_WRITE,
  changeOf,
  confirmsGuard,
  type Edit,
  formOf,
  guardOf,
  outrunsGuard,
  type RuleForm,
  touchesGuard,
} from "./form.ts";
import { ChangedSince } from "./history.tsx";
import { MAX_RULE_CHARS, TellCustomer } from "./new-rule.tsx";
import { TotalLimit } from "./total-limit.tsx";
import { CurrencyWarning, SpellingWarning } from "./warnings.tsx";
import { guardWords, untilWords } from "./words.ts";

interface Part {
  form: RuleForm;
  set(change: Partial<RuleForm>): void;
}

/** `rule` is the rule as it is now, which a colleague may have changed since the edit began. */
export function RuleEditor({
  rule,
  edit,
  onEdit,
  onSaved,
}: {
  rule: Rule;
  edit: Edit;
  onEdit(edit: Edit | undefined): void;
  onSaved(rule: Rule): void;
}): VNode {
  const tools = useTools();
  const action = useAction();
  const form = formOf(edit);
  const set: Part["set"] = (change) => onEdit({ ...edit, changes: { ...edit.changes, ...change } });
  const isStale = rule.version > edit.base.version || rule.state === "released";

  async function save(client: Client): Promise<void> {
    if (Object.keys(edit.changes).length > 0) onSaved(await client.editRule(rule.id, changeOf(edit, tools)));
    onEdit(undefined);
  }

  return (
    <Form
      class="card stack"
      label="Edit the rule"
      onSubmit={() => isStale || action.run(save, "Your change to a rule")}
    >
      <label>
        The rule, in words
        <textarea
          required
          rows={2}
          dir="auto"
          maxLength={MAX_RULE_CHARS}
          ref={Object.keys(edit.changes).length === 0 ? focus : undefined}
          value={form.text}
          onInput={(event) => set({ text: event.currentTarget.value })}
        />
      </label>
      <TellCustomer value={form.tellCustomer} onChange={(tellCustomer) => set({ tellCustomer })} />
      <label>
        Effect
        <select
          value={form.effect}
          onChange={(event) => set({ effect: event.currentTarget.value as RuleForm["effect"] })}
        >
          <option value="deny">Refuse matching calls</option>
          <option value="approve">Ask a person first</option>
          <option value="none">Guidance only: hold nothing</option>
        </select>
      </label>
      {form.effect !== "none" && (
        <>
          <Holds form={form} set={set} />
          <Releases form={form} set={set} />
        </>
      )}
      <label>
        Expires (optional)
        <input
          type="datetime-local"
          value={form.expiry}
          onInput={(event) => set({ expiry: event.currentTarget.value })}
        />
      </label>
      <Preview form={form} />
      {outrunsGuard(edit) && (
        <div class="fate warn">
          <p>
            This guard was made for the old words. Change what it holds, or say that it still fits.
            {!touchesGuard(edit) &&
              " Otherwise a model proposes a new one, and every write in the rule's scope needs approval until that is confirmed."}
          </p>
          <label class="choice">
            <input
              type="checkbox"
              required={touchesGuard(edit)}
              checked={form.stillFits}
              onChange={(event) => set({ stillFits: event.currentTarget.checked })}
            />
            The guard still fits the new words
          </label>
        </div>
      )}
      {isStale ? (
        <ChangedSince
          rule={rule}
          version={edit.base.version}
          onRead={() => {
            action.clear();
            onEdit({ ...edit, base: rule });
          }}
        />
      ) : (
        <Problem error={action.error} />
      )}
      <div class="row">
        <button type="submit" class="primary" aria-disabled={action.busy || isStale}>
          {confirmsGuard(edit) && rule.proposal ? "Save and confirm" : "Save"}
        </button>
        <button type="button" onClick={() => onEdit(undefined)}>
          Cancel
        </button>
      </div>
    </Form>
  );
}

function Holds({ form, set }: Part): VNode {
  const tools = useTools();
  const writes = tools.filter(({ effect }) => effect === "write").map(({ name }) => name);
  const fields = priced(fieldsOf(tools, form.tools), form.where);
  function toggle(name: string): void {
    set({
      tools: form.tools.includes(name) ? form.tools.filter((tool) => tool !== name) : [...form.tools, name],
    });
  }
  return (
    <>
      <fieldset>
        <legend>What it holds</legend>
        {[...new Set([ANY_WRITE, ...writes, ...form.tools])].map((name) => (
          <label key={name} class="choice">
            <input type="checkbox" checked={form.tools.includes(name)} onChange={() => toggle(name)} />
            {name === ANY_WRITE ? "Any write" : toolWords(name)}
          </label>
        ))}
      </fieldset>
      <ConditionLines
        title="Only when"
        fields={fields}
        lines={form.where}
        onChange={(where) => set({ where })}
      />
      <TotalLimit total={form.total} fields={fields} onChange={(total) => set({ total })} />
    </>
  );
}

function Releases({ form: { untilTool, untilResult, untilWhere }, set }: Part): VNode {
  const tools = useTools();
  const names = new Set([...tools.map(({ name }) => name), untilTool].filter(Boolean));
  const firstLine = { field: "", operator: "is" as const, value: true };
  return (
    <>
      <label>
        Released by
        <select
          value={untilTool}
          onChange={({ currentTarget: { value } }) =>
            set({ untilTool: value, untilResult: untilResult.length > 0 ? untilResult : [firstLine] })
          }
        >
          <option value="">A person only</option>
          {[...names].map((name) => (
            <option key={name} value={name}>
              The answer of: {toolWords(name)}
            </option>
          ))}
        </select>
      </label>
      {untilTool && (
        <>
          <p class="hint">{tools.find(({ name }) => name === untilTool)?.description}</p>
          <ConditionLines
            title="When it answers that"
            fields={[]}
            lines={untilResult}
            onChange={(lines) => set({ untilResult: lines })}
          />
          <label class="choice">
            <input
              type="checkbox"
              checked={untilWhere === null}
              onChange={() => set({ untilWhere: untilWhere ? null : [] })}
            />
            It must be asked about the same thing that the rule holds
          </label>
          {untilWhere && (
            <ConditionLines
              title="In a call where"
              fields={fieldsOf(tools, untilTool)}
              lines={untilWhere}
              onChange={(lines) => set({ untilWhere: lines })}
            />
          )}
        </>
      )}
    </>
  );
}

/** The form read back as the rule's card will say it, so that a misread amount shows before it is saved. */
function Preview({ form }: { form: RuleForm }): VNode | null {
  const tools = useTools();
  try {
    const { guard, until } = guardOf(form, tools);
    return (
      guard && (
        <div class="effect">
          <p>{guardWords(guard, tools)}</p>
          {until && <p>{untilWords(until, guard, tools)}</p>}
          <CurrencyWarning guard={guard} />
          <SpellingWarning guard={guard} until={until} />
        </div>
      )
    );
  } catch (unfinished) {
    return <p class="effect muted">{(unfinished as Error).message}</p>;
  }
}
