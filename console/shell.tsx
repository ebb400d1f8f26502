import type { Overview } from "caseboard/client";
import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { Addons } from "./addons.tsx";
import { ArticlesScreen } from "./articles/article.tsx";
import { ApprovalsPage } from "./cards/page.tsx";
import { CasePage } from "./case/page.tsx";
import { DraftBanner, DraftSwitch } from "./desk.tsx";
import { HealthBanner, StalledBanner } from "./health.tsx";
import { useLoad } from "./hooks/load.ts";
import { Inbox } from "./inbox/inbox.tsx";
import { InsightsPage } from "./insights/page.tsx";
import { linkTo, type Route, useRoute } from "./route.ts";
import { RulesPage } from "./rules/page.tsx";
import { HeldBanner, StopBanner, StopSwitch } from "./rules/stop-switch.tsx";
import { useDesk } from "./session.ts";
import { TeamPage } from "./team.tsx";
import { ToolsContext } from "./tools.ts";
import { Badge, TitleCount } from "./ui/parts.tsx";
import { UnfinishedBanners } from "./unfinished.tsx";

/** The frame around every screen. */
export function Shell({ onSignOut }: { onSignOut(): void }): VNode {
  const { name, isSupervisor } = useDesk();
  const route = useRoute();
  // A hidden tab reads this too, since its title counts the cases that need a person.
  const overview = useLoad("overview", (client) => client.request<Overview>("GET", "/v1/overview"), {
    live: "always",
  });
  const tools = useLoad("tools", (client) => client.tools({ withReads: true }));
  useLayoutEffect(() => tools.error && overview.data && tools.reload(), [overview.data]);
  const { needsPerson = 0, approvals = 0, stoppedBy = [] } = overview.data ?? {};
  const tabs: [screen: string, label: string, count?: number][] = [
    ["inbox", "Inbox", needsPerson],
    ["approvals", "Approvals", approvals],
    ["rules", "Rules"],
    ["articles", "Articles"],
    ["insights", "Insights"],
    ["team", "Team"],
  ];
  return (
    <TitleCount.Provider value={needsPerson}>
      <ToolsContext.Provider value={tools}>
        <header>
          <div class="top">
            <a class="brand" href={linkTo("inbox")}>
              <img src="/console/icon.svg" alt="" width="22" height="22" />
              <span>Caseboard</span>
            </a>
            <nav aria-label="Console" class="tabs">
              {tabs.map(([screen, label, count]) => (
                <a
                  key={screen}
                  href={linkTo(screen)}
                  aria-current={route.screen === screen ? "page" : undefined}
                >
                  {label} {count ? <Badge tone="warn">{count}</Badge> : null}
                </a>
              ))}
            </nav>
            <div class="who">
              <DraftSwitch desk={overview.data?.desk} />
              <StopSwitch isOn={stoppedBy.length > 0} />
              <span class="clipped" title={isSupervisor ? "Supervisor" : "Staff"}>
                {name}
              </span>
              <button type="button" class="quiet" onClick={onSignOut}>
                Sign out
              </button>
            </div>
          </div>
          <Addons />
        </header>
        <aside class="alarms" aria-label="Warnings">
          <DraftBanner desk={overview.data?.desk} />
          <StopBanner rules={stoppedBy} />
          <HeldBanner rules={overview.data?.heldBy ?? []} />
          <HealthBanner />
          <UnfinishedBanners />
          <StalledBanner count={overview.data?.stalled ?? 0} />
        </aside>
        <main>
          <Screen key={route.query.id ?? route.screen} route={route} overview={overview.data} />
        </main>
      </ToolsContext.Provider>
    </TitleCount.Provider>
  );
}

function Screen({ route, overview }: { route: Route; overview: Overview | undefined }): VNode {
  const { screen, query } = route;
  const [fault, reset] = useErrorBoundary();
  useLayoutEffect(() => (screen === "inbox" ? undefined : scrollTo({ top: 0, behavior: "instant" })), []);
  if (fault) {
    return (
      <div class="notice bad" role="alert">
        <p>This screen could not be drawn: {String(fault)}</p>
        <button type="button" onClick={reset}>
          Try again
        </button>
      </div>
    );
  }
  if (screen === "approvals") return <ApprovalsPage caseId={query.case} />;
  if (screen === "rules") return <RulesPage search={query.search} />;
  if (screen === "articles") return <ArticlesScreen query={query} />;
  if (screen === "insights") return <InsightsPage query={query} />;
  if (screen === "team") return <TeamPage desk={overview?.desk} />;
  return query.id ? <CasePage id={query.id} route={route} /> : <Inbox query={query} overview={overview} />;
}
