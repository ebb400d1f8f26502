import type { VNode } from "preact";
import { UNFINISHED, type Unfinished } from "./hooks/action.ts";
import { useKept, write } from "./hooks/kept.ts";

/** Tells a person of what they sent and did not see fail, because they had left its screen or closed the tab. */
export function UnfinishedBanners(): VNode {
  const due = useKept<Unfinished>(UNFINISHED).filter(([, { dueAt }]) => dueAt <= Date.now());
  return (
    <>
      {due.map(([name, { what, href, title, problem, isInDoubt }]) => (
        <div key={name} class="banner bad row unwrapped" role="alert">
          <p class="grow">
            <strong>
              {what} in “
              <a href={href || "#/inbox"}>
                <bdi>{title}</bdi>
              </a>
              ” {isInDoubt ? "may not have gone" : "did not go"} through.
            </strong>{" "}
            {problem}
          </p>
          <button type="button" onClick={() => write(name, undefined)}>
            Dismiss
          </button>
        </div>
      ))}
    </>
  );
}
