import type { Page, Person } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { capitalised } from "./format.ts";
import { type Loaded, useLoad } from "./hooks/load.ts";
import { linkTo } from "./route.ts";
import { useDesk } from "./session.ts";
import { Button, Confirm } from "./ui/controls.tsx";
import { Await } from "./ui/loading.tsx";
import { Badge, Time, Title } from "./ui/parts.tsx";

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

export function TeamPage(): VNode {
  const { isSupervisor } = useDesk();
  const people = usePeople();
  const [revoking, setRevoking] = useState<string>();
  return (
    <div class="stack loose narrow">
      <Title>Team</Title>
      <p class="muted">
        Everyone who has signed in. Staff reply, take cases over and place holds. Supervisors also approve
        money, and change or release rules.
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
                    {capitalised(person.role)}, signed in <Time at={person.signedInAt} />
                  </span>
                </span>
                {isRevoked(person) ? (
                  <Badge tone="bad">Revoked by {person.revokedBy}</Badge>
                ) : (
                  isSupervisor && <Button onPress={() => setRevoking(person.name)}>Revoke</Button>
                )}
              </li>
            ))}
          </ul>
        )}
      </Await>
      {revoking && (
        <Confirm
          title={`Revoke ${revoking}?`}
          label="Revoke their tokens"
          work={(client) => client.request("DELETE", `/v1/staff/${encodeURIComponent(revoking)}/tokens`)}
          onClose={() => setRevoking(undefined)}
        >
          <p>
            They are signed out everywhere, at once. If they sign in through your company's login, remove them
            there first, or it will let them back in.
          </p>
        </Confirm>
      )}
    </div>
  );
}
