import type { Client, Rule } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { TryFirst } from "../articles/try.tsx";
import { useAction } from "../hooks/action.ts";
import { useDraft } from "../hooks/draft.ts";
import { linkTo } from "../route.ts";
import { useDesk } from "../session.ts";
import { Button, Form } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";
import { Fold } from "../ui/parts.tsx";

export const MAX_RULE_CHARS = 2_000;

const BLANK = {
  text: "",
  tellCustomer: "",
  scope: "customer" as Rule["scope"],
  customer: "",
  isGuidance: false,
};

export function TellCustomer({ value, onChange }: { value: string; onChange(words: string): void }): VNode {
  return (
    <label>
      What the customer may be told (optional)
      <textarea
        rows={2}
        dir="auto"
        maxLength={MAX_RULE_CHARS}
        placeholder="A reply may repeat these words. The rest of the rule is private"
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

export function NewRule({ caseId }: { caseId?: string }): VNode {
  const draft = useDraft<typeof BLANK>(`rule ${caseId ?? ""}`);
  const form = { ...BLANK, ...draft.value };
  const { text, tellCustomer, scope, customer, isGuidance } = form;
  const [placed, setPlaced] = useState<string>();
  function set(change: Partial<typeof BLANK>): void {
    setPlaced(undefined);
    draft.set({ ...form, ...change });
  }
  const action = useAction();
  const { isSupervisor } = useDesk();
  const customerId = !caseId && scope === "customer" ? customer.trim() : undefined;
  const [unknownId, setUnknownId] = useState<string>();
  const isWarned = customerId !== undefined && customerId === unknownId;

  async function place(client: Client): Promise<void> {
    if (customerId === "") throw new Error("Say which customer it is for.");
    // A hold on a mistyped id holds nothing, and nobody would find out.
    if (customerId && !isWarned && (await client.cases({ customerId, limit: 1 })).items.length === 0)
      return setUnknownId(customerId);
    const rule = { text, tellCustomer, scope, caseId, customerId, guard: isGuidance ? null : undefined };
    await draft.submit((idempotencyKey) => client.placeRule(rule, { idempotencyKey }));
    setPlaced(
      `Placed for ${scope === "all" ? "the whole shop" : (customerId ?? `this ${scope}`)}, and in force now.`,
    );
  }

  return (
    <Form class="card stack" label="New rule" onSubmit={() => isWarned || action.run(place, "Your rule")}>
      <label>
        Tell the agent
        <textarea
          required
          rows={2}
          dir="auto"
          maxLength={MAX_RULE_CHARS}
          placeholder="A hold in plain words: what must not be done, and until when"
          value={text}
          readOnly={action.busy}
          onInput={(event) => set({ text: event.currentTarget.value })}
        />
      </label>
      <TellCustomer value={tellCustomer} onChange={(words) => set({ tellCustomer: words })} />
      <div class="row">
        <select
          aria-label="Applies to"
          value={scope}
          onChange={(event) => set({ scope: event.currentTarget.value as Rule["scope"] })}
        >
          {caseId && <option value="case">This case</option>}
          <option value="customer">{caseId ? "This customer" : "A customer"}</option>
          <option value="all">The whole shop</option>
        </select>
        {customerId !== undefined && (
          <input
            required
            aria-label="Customer id"
            placeholder="Customer id"
            value={customer}
            onInput={(event) => set({ customer: event.currentTarget.value })}
          />
        )}
        <label class="choice">
          <input
            type="checkbox"
            checked={isGuidance}
            onChange={(event) => set({ isGuidance: event.currentTarget.checked })}
          />
          Guidance only
        </label>
        <button type="submit" aria-disabled={action.busy || isWarned}>
          Place rule
        </button>
      </div>
      {isWarned && (
        <div class="notice warn" role="alert">
          <p>
            No case has the customer id “{customerId}”, in exactly this spelling.{" "}
            <a href={linkTo("inbox", { search: customerId })}>Search for it</a>
          </p>
          <Button off={action.busy} onPress={() => action.run(place, "Your rule")}>
            Place it anyway
          </Button>
        </div>
      )}
      <p class="hint" role="status">
        {placed ??
          (isGuidance
            ? "The agent reads it, but no call is held."
            : `Until a supervisor confirms its guard, every write ${scope === "all" ? "in the shop" : "that it applies to"} needs approval.`)}
      </p>
      <Problem error={action.error} />
      {isSupervisor && (
        <Fold summary="Try it first">
          <TryFirst
            unsaved={{ guidance: { text, tellCustomer, scope } }}
            isBlank={!text.trim()}
            asked={{ question: "", caseId }}
          />
        </Fold>
      )}
    </Form>
  );
}
