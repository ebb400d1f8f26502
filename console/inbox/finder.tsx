import type { CaseFilter } from "caseboard/client";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { caseLink, linkTo, type Route } from "../route.ts";
import { Form } from "../ui/controls.tsx";

/** A helpdesk's note or a log line gives a case's id, perhaps inside an approval's id. */
const CASE_ID = /\bcase_[0-9a-f]{32}(?:_\d+)?\b/;

/** The start of a day in the reader's own time zone, or of a day that many later. */
function startOf(day: string | undefined, daysLater = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toJSON() ?? undefined;
}

/** What the address narrows the inbox to, in whichever view. */
export function searchOf({ search, from, to, customer, assignee }: Route["query"]): CaseFilter | undefined {
  const filter = { search, since: startOf(from), until: startOf(to, 1), customerId: customer, assignee };
  const given = Object.entries(filter).filter(([, value]) => value);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

export function Finder({ query }: { query: Route["query"] }): VNode {
  const { search = "", from = "", to = "" } = query;
  const [typed, setTyped] = useState({ search, from, to });
  useLayoutEffect(() => setTyped({ search, from, to }), [search, from, to]);
  function find(asked: typeof typed): void {
    const caseId = asked.search.match(CASE_ID)?.[0];
    location.assign(
      caseId ? caseLink(caseId) : linkTo("inbox", { ...query, ...asked, search: asked.search.trim() }),
    );
  }
  const day = (name: "from" | "to", label: string): VNode => (
    <label class="choice">
      {label}
      <input
        type="date"
        max="9999-12-31"
        value={typed[name]}
        onInput={(event) => setTyped({ ...typed, [name]: event.currentTarget.value })}
      />
    </label>
  );
  return (
    <Form class="row finder" label="Find cases" onSubmit={() => find(typed)}>
      <input
        type="search"
        class="grow"
        aria-label="Search cases"
        placeholder="Words, order, name or case id"
        value={typed.search}
        onInput={({ currentTarget: { value } }) => {
          setTyped({ ...typed, search: value });
          if (!value && search) find({ ...typed, search: "" });
        }}
      />
      {day("from", "Opened from")}
      {day("to", "to")}
      <button type="submit">Find</button>
    </Form>
  );
}
