import type { Desk } from "caseboard/client";
import type { VNode } from "preact";
import { capitalised } from "./format.ts";
import { useAction } from "./hooks/action.ts";
import { useDraft } from "./hooks/draft.ts";
import { useDesk } from "./session.ts";
import { Ask, Form } from "./ui/controls.tsx";
import { Fields } from "./ui/fields.tsx";
import { Problem } from "./ui/loading.tsx";
import { Time } from "./ui/parts.tsx";

type Hours = NonNullable<Desk["hours"]>;

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
const SHIFT = "09:00-17:00";
const USUAL: Hours = {
  timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  week: Object.fromEntries(DAYS.slice(0, 5).map((day) => [day, [SHIFT]])),
};

export function OpeningHours({ desk: { hours, opensAt } }: { desk: Desk }): VNode {
  const { isSupervisor } = useDesk();
  const draft = useDraft<Hours>("hours");
  const action = useAction();
  const edited = draft.value;
  const save = (): unknown =>
    action.run((client) => draft.submit(() => client.changeDesk({ hours: edited })), "Setting the hours");
  return (
    <Form class="card stack" label="Opening hours" onSubmit={save}>
      <h2>Opening hours</h2>
      <p class="muted">
        The agent tells customers when a person is next in, and only these hours count towards a card's
        expiry. {!hours && "None are set, so someone is taken to be in at all times."}
        {opensAt && (
          <>
            Nobody is in until <Time at={opensAt} as="exactly" />.
          </>
        )}
      </p>
      {edited ? <Editor hours={edited} onChange={draft.set} /> : hours && <Summary hours={hours} />}
      <Problem error={action.error} />
      {edited ? (
        <div key="editing" class="row">
          <button type="submit" class="primary" aria-disabled={action.busy}>
            Save the hours
          </button>
          <button type="button" onClick={() => draft.set(undefined)}>
            Cancel
          </button>
        </div>
      ) : (
        isSupervisor && (
          <div class="row">
            <button type="button" onClick={() => draft.set(hours ?? USUAL)}>
              {hours ? "Change the hours" : "Set the hours"}
            </button>
            {hours && (
              <Ask
                button="Clear"
                title="Clear the opening hours?"
                label="Clear them"
                work={(client) => client.changeDesk({ hours: null })}
              >
                New cards will expire at night and at weekends too.
              </Ask>
            )}
          </div>
        )
      )}
    </Form>
  );
}

function Summary({ hours: { timeZone, week, closedOn = [] } }: { hours: Hours }): VNode {
  const days = DAYS.map((day) => [day, week[day]?.join(", ") || "closed"]);
  return <Fields of={{ ...Object.fromEntries(days), closedOn, timeZone }} />;
}

function Editor({ hours, onChange }: { hours: Hours; onChange(hours: Hours): void }): VNode {
  const { timeZone, week, closedOn = [] } = hours;
  return (
    <>
      <label>
        Time zone
        <select
          value={timeZone}
          onChange={(event) => onChange({ ...hours, timeZone: event.currentTarget.value })}
        >
          {[...new Set([timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")])].map((zone) => (
            <option key={zone}>{zone}</option>
          ))}
        </select>
      </label>
      {DAYS.map((day) => (
        <Times
          key={day}
          name={capitalised(day)}
          type="time"
          items={week[day] ?? []}
          onChange={(shifts) => onChange({ ...hours, week: { ...week, [day]: shifts } })}
        />
      ))}
      <Times
        name="Closed on"
        type="date"
        items={closedOn}
        onChange={(dates) => onChange({ ...hours, closedOn: dates })}
      />
    </>
  );
}

/** A list of shifts, each with its two times, or a list of dates. */
function Times(props: {
  name: string;
  type: "time" | "date";
  items: string[];
  onChange(items: string[]): void;
}): VNode {
  const { name, type, items, onChange } = props;
  const [noun, labels] = type === "time" ? ["shift", ["from", "until"]] : ["date", ["date"]];
  return (
    <div class="row unwrapped times">
      <strong>{name}</strong>
      <div class="row grow">
        {items.map((item, index) => {
          const parts = type === "time" ? item.replace("24:00", "00:00").split("-") : [item];
          return (
            <span key={index} class="row unwrapped">
              {parts.map((part, at) => (
                <input
                  key={at}
                  type={type}
                  required
                  aria-label={`${name} ${labels[at]}`}
                  value={part}
                  onInput={(event) =>
                    onChange(items.with(index, parts.with(at, event.currentTarget.value).join("-")))
                  }
                />
              ))}
              <button
                type="button"
                class="quiet"
                aria-label={`${name}: remove this ${noun}`}
                onClick={() => onChange(items.toSpliced(index, 1))}
              >
                ✕
              </button>
            </span>
          );
        })}
        <button
          type="button"
          class="quiet"
          aria-label={`${name}: add a ${noun}`}
          onClick={() => onChange([...items, type === "time" ? SHIFT : ""])}
        >
          Add a {noun}
        </button>
      </div>
    </div>
  );
}
