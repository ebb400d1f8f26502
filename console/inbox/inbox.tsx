import type { CaseFilter, ListedCase, Overview } from "caseboard/client";
import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { usePages } from "../hooks/load.ts";
import { linkTo, type Route } from "../route.ts";
import { useDesk } from "../session.ts";
import { Await, More } from "../ui/loading.tsx";
import { Badge, Empty, Title } from "../ui/parts.tsx";
import { Finder, searchOf } from "./finder.tsx";
import { CaseRow } from "./row.tsx";

/** One person's cases are read whole, so that those that wait for them can go on top. */
const ASSIGNED_ROWS = 200;
const NEWEST_ROWS = 10;
/** A search reads many more rows of D1 than a list does. */
const SEARCH_POLL_MS = 30_000;

interface List {
  title: string;
  filter: CaseFilter;
  empty: string;
}

function viewsFor(name: string): Record<string, List> {
  const byStatus = (title: string, status: CaseFilter["status"]): List => ({
    title,
    filter: { status, order: "activity" },
    empty: "There are none.",
  });
  return {
    queue: {
      title: "Needs a person",
      filter: { needsPerson: true },
      empty: "Nothing needs a person right now.",
    },
    mine: {
      title: "Mine",
      filter: { assignee: name, limit: ASSIGNED_ROWS },
      empty: "No case is assigned to you.",
    },
    team: byStatus("With the team", "handed_off"),
    working: byStatus("The agent is working", "working"),
    waiting: byStatus("Waiting for the customer", "waiting"),
    closed: byStatus("Closed", "closed"),
  };
}

/** Each view, narrowed to what a search or a link to someone's cases asks for. */
function narrowed(
  views: Record<string, List>,
  search: CaseFilter,
  { customer, assignee }: Route["query"],
): Record<string, List> {
  const title = customer ? `Cases of ${customer}` : assignee ? `Assigned to ${assignee}` : "Found";
  const all = { title, filter: { limit: assignee ? ASSIGNED_ROWS : undefined } };
  return Object.fromEntries(
    Object.entries({ all, ...views }).map(([view, { title, filter }]) => [
      view,
      {
        title,
        filter: { ...search, ...filter },
        empty: `No case ${view === "all" ? "" : "in this view "}matches.`,
      },
    ]),
  );
}

export function Inbox({ query, overview }: { query: Route["query"]; overview: Overview | undefined }): VNode {
  const { name, memory } = useDesk();
  const search = searchOf(query);
  const views = search ? narrowed(viewsFor(name), search, query) : viewsFor(name);
  const [first] = Object.values(views) as [List];
  const list = views[query.view ?? ""] ?? first;
  const counts: Record<string, number | undefined> = search
    ? {}
    : { queue: overview?.needsPerson, mine: overview?.mine };

  // Coming back from a case, the list is drawn from memory, and so can be scrolled to where it was at once.
  const place = `place ${JSON.stringify(list.filter)}`;
  useLayoutEffect(() => {
    const { top = 0, href } = (memory.get(place) ?? {}) as { top?: number; href?: string };
    memory.delete(place);
    scrollTo({ top, behavior: "instant" });
    const rows = document.querySelectorAll<HTMLAnchorElement>(".cases a");
    [...rows].find((row) => row.href === href)?.focus({ preventScroll: true });
  }, []);
  function keepPlace({ target }: MouseEvent): void {
    const href = (target as Element).closest<HTMLAnchorElement>(".cases a")?.href;
    if (href) memory.set(place, { top: scrollY, href });
  }

  return (
    <div class="stack loose" onClickCapture={keepPlace}>
      <div class="row">
        <div class="grow">
          <Title>Inbox</Title>
        </div>
        <Finder query={query} />
      </div>
      <nav class="tabs views" aria-label="Views">
        {Object.entries(views).map(([view, each]) => (
          <a
            key={view}
            href={linkTo("inbox", { ...query, view: each === first ? undefined : view })}
            aria-current={each === list ? "page" : undefined}
          >
            {each.title} {counts[view] ? <Badge tone="warn">{counts[view]}</Badge> : null}
          </a>
        ))}
        {search && (
          <a class="clear" href={linkTo("inbox")}>
            Clear
          </a>
        )}
      </nav>
      <Cases list={list} />
      {!search && list === first && (
        <Cases
          hasHeading
          list={{
            title: "Newest other cases",
            filter: { needsPerson: false, limit: NEWEST_ROWS },
            empty: overview?.needsPerson
              ? "There are none."
              : "No cases yet. Each appears here as soon as it is opened.",
          }}
        />
      )}
    </div>
  );
}

function waitingFirst(a: ListedCase, b: ListedCase): number {
  if (a.waitingSince && b.waitingSince) return a.waitingSince.localeCompare(b.waitingSince);
  return Number(!a.waitingSince) - Number(!b.waitingSince) || b.updatedAt.localeCompare(a.updatedAt);
}

function Cases({ list: { title, filter, empty }, hasHeading }: { list: List; hasHeading?: true }): VNode {
  const key = `cases ${JSON.stringify(filter)}`;
  const cases = usePages(key, (client, cursor) => client.cases({ ...filter, cursor }), {
    remember: true,
    everyMs: filter.search ? SEARCH_POLL_MS : undefined,
  });
  return (
    <section class="stack" aria-label={title}>
      <h2 class={hasHeading ? undefined : "unseen"}>{title}</h2>
      <Await loaded={cases}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>{empty}</Empty>
          ) : (
            <ul class="card rows cases">
              {(filter.assignee && !filter.search ? items.toSorted(waitingFirst) : items).map((row) => (
                <CaseRow key={row.id} row={row} />
              ))}
            </ul>
          )
        }
      </Await>
      <More list={cases} />
    </section>
  );
}
