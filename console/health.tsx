import type { VNode } from "preact";
import { useLoad } from "./hooks/load.ts";

/** The check reads every table, so it is asked for less often than the lists. */
const CHECK_MS = 30_000;

/** Says, on every screen, that the model is failing or that the deployment is missing something. */
export function HealthBanner(): VNode {
  const { data } = useLoad(
    "health",
    async (): Promise<{ problems?: string[]; warnings?: string[] }> => (await fetch("/health")).json(),
    { live: "in view", everyMs: CHECK_MS },
  );
  const banners = (lines: string[] = [], tone: string): VNode[] =>
    lines.map((line) => (
      <p key={line} class={`banner ${tone}`} role="alert">
        {line}
      </p>
    ));
  return (
    <>
      {banners(data?.problems, "bad")}
      {banners(data?.warnings, "warn")}
    </>
  );
}
