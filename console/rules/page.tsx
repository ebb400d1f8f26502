import type { Client, Rule } from "caseboard/client";
import type { VNode } from "preact";
import { plainly } from "../format.ts";
import { useLoad, usePages, useSteady } from "../hooks/load.ts";
import { linkTo } from "../route.ts";
import { useDesk } from "../session.ts";
import { Await, More } from "../ui/loading.tsx";
import { Fold, Title } from "../ui/parts.tsx";
import { RuleCard } from "./card.tsx";
import { allRules, DismissNotes, isMereNote } from "./dismiss.tsx";
import { NewRule } from "./new-rule.tsx";

const PAGE_RULES = 200;
const FOUND_AT_ONCE = 25;

type Filter = NonNullable<Parameters<Client["rules"]>[0]>;

export function RulesPage({ search = "" }: { search: string | undefined }): VNode {
  return (
    <div class="stack loose narrow">
      <div class="row">
        <div class="grow">
          <Title>Rules</Title>
        </div>
        <input
          type="search"
          class="grow wide"
          aria-label="Search rules"
          placeholder="Search by words, order, customer or author"
          value={search}
          onInput={({ currentTarget: { value } }) => {
            history.replaceState(null, "", linkTo("rules", { search: value }));
            dispatchEvent(new Event("hashchange"));
          }}
        />
      </div>
      {search.trim() ? (
        <>
          <Found title="In force" inForce search={search} />
          <Found title="Released and expired" inForce={false} search={search} />
        </>
      ) : (
        <>
          <NewRule />
          <RuleList title="For the whole shop" filter={{ scope: "all", inForce: true, limit: PAGE_RULES }} />
          <RuleList title="For one customer" filter={{ scope: "customer", inForce: true, limit: 20 }} />
          <RuleList title="For one case" filter={{ scope: "case", inForce: true, limit: 20 }} />
          <Fold summary="Released and expired">
            <RuleList filter={{ inForce: false, limit: 20 }} />
          </Fold>
        </>
      )}
    </div>
  );
}

/** The rules that apply to a case. The shop's are folded away, since they are the same in every case. */
export function CaseRules({ caseId }: { caseId: string }): VNode {
  const list = usePages("rules", (client, cursor) =>
    client.rules({ caseId, inForce: true, limit: PAGE_RULES, cursor }),
  );
  const rules = useSteady(list.data?.items ?? []);
  const { all: shops = [], own = [] } = Object.groupBy(rules, ({ scope }) =>
    scope === "all" ? "all" : "own",
  );
  const cards = (some: Rule[]): VNode[] =>
    some.map((rule) => <RuleCard key={rule.id} rule={rule} linked={false} />);
  return (
    <div class="stack">
      <Await loaded={list}>
        {() => (
          <>
            {cards(own)}
            {rules.length === 0 && <p class="muted">No rule is in force.</p>}
            {shops.length > 0 && (
              <Fold summary={`For the whole shop (${shops.length})`}>
                <div class="stack">{cards(shops)}</div>
              </Fold>
            )}
          </>
        )}
      </Await>
      <More list={list} />
      <NewRule caseId={caseId} />
      <Fold summary="Released and expired">
        <RuleList filter={{ caseId, inForce: false }} />
      </Fold>
    </div>
  );
}

function RuleList({ title, filter }: { title?: string; filter: Filter }): VNode {
  const { isSupervisor } = useDesk();
  const list = usePages("rules", (client, cursor) => client.rules({ ...filter, cursor }));
  const rules = useSteady(list.data?.items ?? []);
  return (
    <section class="stack" aria-label={title}>
      {title && <h2>{title}</h2>}
      {isSupervisor && list.data?.items.some(isMereNote) && <DismissNotes />}
      <Await loaded={list}>
        {() =>
          rules.length === 0 ? (
            <p class="muted">None.</p>
          ) : (
            rules.map((rule) => <RuleCard key={rule.id} rule={rule} linked={!filter.caseId} />)
          )
        }
      </Await>
      <More list={list} />
    </section>
  );
}

/** The rules that hold any of the words. As in the inbox, a word counts for more the fewer hold it. */
function ranked(rules: Rule[], search: string): Rule[] {
  const texts = rules.map(({ text, tellCustomer, author, customerId, guard, proposal }) =>
    plainly([text, tellCustomer, author, customerId, JSON.stringify([guard, proposal])].join(" ")),
  );
  const scores = new Map<Rule, number>();
  for (const word of new Set(plainly(search).match(/[\p{L}\p{N}_]+/gu))) {
    const holders = rules.filter(({ caseId }, index) => texts[index]?.includes(word) || word === caseId);
    for (const rule of holders) scores.set(rule, (scores.get(rule) ?? 0) + 1 / holders.length);
  }
  const isShops = ({ scope }: Rule): number => Number(scope === "all");
  return [...scores]
    .sort(([a, aScore], [b, bScore]) => bScore - aScore || isShops(b) - isShops(a))
    .map(([rule]) => rule);
}

/** Rules are few enough to read once and search here, where any alphabet's letter case is known. */
function Found({ title, inForce, search }: { title: string; inForce: boolean; search: string }): VNode {
  const all = useLoad("all rules", (client) => allRules(client, inForce), { timeoutMs: 60_000 });
  return (
    <section class="stack" aria-label={title}>
      <h2>{title}</h2>
      <Await loaded={all}>
        {({ items, nextCursor }) => {
          const found = ranked(items, search);
          return (
            <>
              {found.length === 0 && <p class="muted">None matches.</p>}
              {found.slice(0, FOUND_AT_ONCE).map((rule) => (
                <RuleCard key={rule.id} rule={rule} linked onChange={all.reload} />
              ))}
              {found.length > FOUND_AT_ONCE && (
                <p class="hint">
                  These are the best {FOUND_AT_ONCE} of {found.length} that match.
                </p>
              )}
              {nextCursor && <p class="hint">Only the newest {items.length} rules were searched.</p>}
            </>
          );
        }}
      </Await>
    </section>
  );
}
