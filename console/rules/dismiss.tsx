import type { Client, Rule } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format.ts";
import { useRead } from "../hooks/action.ts";
import { readPages } from "../hooks/load.ts";
import { Button, Confirm } from "../ui/controls.tsx";
import { Problem } from "../ui/loading.tsx";

const SEARCHED_PAGES = 25;
const DISMISSED_AT_ONCE = 100;
const READ_MS = 60_000;

export const isMereNote = ({ state, isNote, proposal, guard }: Rule): boolean =>
  state === "unconfirmed" && isNote && proposal?.state === "none" && !guard;

/** The rules in force, or those that have ended, up to a few thousand. */
export function allRules(client: Client, inForce: boolean): ReturnType<typeof readPages<Rule>> {
  return readPages((cursor) => client.rules({ inForce, limit: 200, cursor }), SEARCHED_PAGES);
}

/** Lists the helpdesk's private notes in which the model found no restriction, and dismisses those that were listed. */
export function DismissNotes(): VNode {
  const action = useRead(READ_MS);
  const [notes, setNotes] = useState<Rule[]>();
  const [kept, setKept] = useState<string[]>([]);
  async function find(client: Client): Promise<void> {
    const found = (await allRules(client, true)).items.filter(isMereNote);
    if (found.length === 0) throw new Error("There is no such note any more.");
    setNotes(found.slice(0, DISMISSED_AT_ONCE));
  }
  const ids = notes?.map(({ id }) => id).filter((id) => !kept.includes(id)) ?? [];
  return (
    <>
      <div class="notice warn">
        <p>
          Some private notes from the helpdesk seem to restrict nothing. They hold writes until they are
          dismissed.
        </p>
        <Button off={action.busy} onPress={() => action.run(find)}>
          Review them
        </Button>
      </div>
      <Problem error={action.error} />
      {notes && (
        <Confirm
          title="Dismiss these notes?"
          label={`Dismiss ${count(ids.length, "note")}`}
          off={ids.length === 0}
          work={(client) => client.dismissRules(ids)}
          onClose={() => setNotes(undefined)}
        >
          {notes.map(({ id, text, author }) => (
            <label key={id} class="choice">
              <input
                type="checkbox"
                checked={!kept.includes(id)}
                onChange={() =>
                  setKept(kept.includes(id) ? kept.filter((each) => each !== id) : [...kept, id])
                }
              />
              <span class="grow prose">
                <bdi>{text}</bdi> <span class="muted">({author})</span>
              </span>
            </label>
          ))}
        </Confirm>
      )}
    </>
  );
}
