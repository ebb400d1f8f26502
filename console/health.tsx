import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { errorWords } from "./errors.ts";
import { useAction } from "./hooks/action.ts";
import { useLoad } from "./hooks/load.ts";
import { Button } from "./ui/controls.tsx";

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

/** Offers to resume at once all the cases that a failing model sent to people. */
export function StalledBanner({ count }: { count: number }): VNode | null {
  const { run, busy, error } = useAction();
  const [asked, setAsked] = useState<{ trying: number; unreached: number }>();
  useLayoutEffect(() => setAsked(undefined), [count > 0]);
  if (count === 0) return null;
  const outcome =
    asked &&
    (asked.trying + asked.unreached === 0
      ? "Someone has taken each of them, so they stay with people."
      : `${asked.trying} tried again. Any that stay here still cannot reach the model, or are with a person.`);
  return (
    <div class="banner warn row unwrapped">
      <p class="grow" role="status">
        <strong>{count === 1 ? "1 case" : `${count} cases`} went to people because the model failed.</strong>{" "}
        {(error && errorWords(error)) ??
          outcome ??
          "Once the cause is mended, the agent can take back those that nobody has touched."}
      </p>
      <Button
        off={busy}
        onPress={() =>
          run(async (client) => setAsked(await client.request("POST", "/v1/desk/resume")), "Resuming all")
        }
      >
        Resume all
      </Button>
    </div>
  );
}
