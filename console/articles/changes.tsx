import type { ArticleVersion } from "caseboard/client";
import type { VNode } from "preact";

type Text = Pick<ArticleVersion, "title" | "body" | "url" | "audience">;
type Line = [fate: "kept" | "removed" | "added", text: string];

export const AUDIENCES = { customer: "Customers", staff: "Staff only" };

/** A sentence counts as a line, or one changed word would be lost in its paragraph. */
function linesOf(article: Text | undefined): string[] {
  if (!article?.body) return [];
  const { title, audience, url, body } = article;
  const head = [`Title: ${title}`, `For: ${AUDIENCES[audience]}`, url ? `Address: ${url}` : ""];
  return [...head, ...body.split(/\n|(?<=\D[.!?]) /)].filter((line) => line.trim());
}

/** A line that has moved shows as removed in one place and added in the other. */
function compare(before: string[], after: string[]): Line[] {
  const lines: Line[] = [];
  let next = 0;
  for (const text of before) {
    const at = after.indexOf(text, next);
    for (; next < at; next++) lines.push(["added", after[next] as string]);
    lines.push([at < 0 ? "removed" : "kept", text]);
    if (at >= 0) next++;
  }
  return [...lines, ...after.slice(next).map((text): Line => ["added", text])];
}

/** The lines that differ between two versions. Either may be no article. */
export function Changes({ before, after }: { before: Text | undefined; after: Text | undefined }): VNode {
  const changed = compare(linesOf(before), linesOf(after)).filter(([fate]) => fate !== "kept");
  if (changed.length === 0) return <p class="hint">The words are the same.</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
    <div class="changes prose" tabIndex={0}>
      {changed.map(([fate, text], index) =>
        fate === "added" ? (
          <ins key={index} class="good" dir="auto">
            {text}
          </ins>
        ) : (
          <del key={index} class="bad" dir="auto">
            {text}
          </del>
        ),
      )}
    </div>
  );
}
