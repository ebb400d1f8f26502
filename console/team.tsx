import type { AddedPerson, Desk, Page, Person } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { capitalised, plainly } from "./format.ts";
import { useAction } from "./hooks/action.ts";
import { type Loaded, useLoad } from "./hooks/load.ts";
import { OpeningHours } from "./hours.tsx";
import { linkTo } from "./route.ts";
import { useDesk } from "./session.ts";
import { Ask, Form } from "./ui/controls.tsx";
import { Await, Problem } from "./ui/loading.tsx";
import { Badge, Dialog, Time, Title } from "./ui/parts.tsx";

export function usePeople(): Loaded<Person[]> {
  return useLoad(
    "people",
    async (client) => {
      const { items } = await client.request<Page<Person>>("GET", "/v1/staff");
      return items.toSorted((a, b) => a.name.localeCompare(b.name));
    },
    { live: "in view" },
  );
}

export const isRevoked = ({ revokedAt, signedInAt }: Person): boolean =>
  revokedAt !== null && revokedAt >= signedInAt;

export function TeamPage({ desk }: { desk: Desk | undefined }): VNode {
  const { isSupervisor, name } = useDesk();
  const people = usePeople();
  return (
    <div class="stack loose narrow">
      <Title>Team</Title>
      <p class="muted">
        Staff reply, take cases over and place holds. Supervisors also approve money, change or release rules,
        and add or remove colleagues.
      </p>
      <Await loaded={people}>
        {(items) => (
          <ul class="card rows">
            {items.map((person) => (
              <li key={person.name} class="row">
                <span class="about">
                  <a href={linkTo("inbox", { assignee: person.name })} dir="auto">
                    {person.name}
                  </a>
                  <span class="hint">
                    {capitalised(person.role)}, given access <Time at={person.signedInAt} />
                  </span>
                </span>
                {isRevoked(person) ? (
                  <Badge tone="bad">Revoked by {person.revokedBy}</Badge>
                ) : (
                  isSupervisor && (
                    <Ask
                      button="Revoke"
                      title={`Revoke ${person.name}?`}
                      label="Revoke their tokens"
                      work={(client) =>
                        client.request("DELETE", `/v1/staff/${encodeURIComponent(person.name)}/tokens`)
                      }
                    >
                      This is for a link that has got into the wrong hands. They are signed out everywhere and
                      keep their cases, and you can make them a new link.
                      {person.name === name && (
                        <strong> This is you, so someone else will have to let you back in.</strong>
                      )}
                    </Ask>
                  )
                )}
                {isSupervisor && person.name !== name && (
                  <Ask
                    button="Remove"
                    title={`Remove ${person.name}?`}
                    label="Remove them"
                    work={(client) => client.removeStaff(person.name)}
                  >
                    Their link stops working, they are signed out everywhere, and their cases go back to the
                    queue. If they sign in through your company's login, remove them there first, or it will
                    let them back in.
                  </Ask>
                )}
              </li>
            ))}
          </ul>
        )}
      </Await>
      {isSupervisor && <AddColleague team={people.data ?? []} />}
      {desk && <OpeningHours desk={desk} />}
    </div>
  );
}

function AddColleague({ team }: { team: Person[] }): VNode {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Person["role"]>("staff");
  const [added, setAdded] = useState<AddedPerson>();
  const action = useAction();
  const known = team.find((person) => plainly(person.name) === plainly(name.trim()));
  const add = (): unknown =>
    action.run(async (client) => {
      setAdded(await client.addStaff({ name: known?.name ?? name, role }));
      setName("");
    }, "Adding a colleague");
  return (
    <>
      <Form class="card stack" label="Add a colleague" onSubmit={add}>
        <h2>Add a colleague</h2>
        <div class="row end">
          <label class="grow">
            Name
            <input
              required
              dir="auto"
              autocomplete="off"
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
          <label>
            Role
            <select value={role} onChange={(event) => setRole(event.currentTarget.value as Person["role"])}>
              <option value="staff">Staff</option>
              <option value="supervisor">Supervisor</option>
            </select>
          </label>
          <button type="submit" class="primary" aria-disabled={action.busy}>
            Make their link
          </button>
        </div>
        {known && !action.busy && (
          <p class="notice warn" role="status">
            {known.name} is on the team already. This gives that same person{" "}
            {known.role === role ? "another link" : "a new role and link, and signs them out"}.
          </p>
        )}
        <Problem error={action.error} />
      </Form>
      {added && (
        <Dialog title={`${added.name}'s link`} class="small" onClose={() => setAdded(undefined)}>
          <p>
            Whoever has this link acts as {added.name} until you remove them, so send it to nobody else. It is
            shown only now.
          </p>
          <input
            readOnly
            aria-label="The link"
            value={added.link}
            onFocus={(event) => event.currentTarget.select()}
          />
          <div class="row">
            <button
              type="button"
              class="primary"
              onClick={() => navigator.clipboard.writeText(added.link).then(() => setAdded(undefined))}
            >
              Copy and close
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
