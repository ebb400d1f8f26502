import type { AuditedRule, Rule, WriteTool } from "caseboard/client";
import type { VNode } from "preact";
import { exactly } from "../format.ts";
import { useLoad } from "../hooks/load.ts";
import { useTools } from "../tools.ts";
import { Await } from "../ui/loading.tsx";
import { Time } from "../ui/parts.tsx";
import { guardWords, untilWords } from "./words.ts";

type Entry = AuditedRule["history"][number];

/** The parts of a rule that can change, each as a person would say it. */
function partsOf(
  { text, tellCustomer, guard, until, proposal, expiresAt }: Partial<Rule>,
  tools: WriteTool[],
): Record<string, string | undefined> {
  return {
    Words: text,
    "For the customer": tellCustomer ?? undefined,
    Guard: guard ? guardWords(guard, tools) : undefined,
    Release: until ? untilWords(until, guard ?? null, tools) : undefined,
    Proposal: proposal?.state === "proposed" ? guardWords(proposal.guard, tools) : undefined,
    Expiry: expiresAt ? exactly(expiresAt) : undefined,
  };
}

/** The history stores only what each change set. Replaying it gives what was there before. */
function replay(
  history: Entry[],
  tools: WriteTool[],
): (Entry & { version: number; moved: [string, string?, string?][] })[] {
  let rule: Partial<Rule> = { version: 1 };
  return history.map((entry) => {
    const before = partsOf(rule, tools);
    rule = { ...rule, ...entry.change };
    const moved = Object.entries(partsOf(rule, tools))
      .filter(([part, now]) => now !== before[part] && (now || part !== "Proposal"))
      .map(([part, now]): [string, string?, string?] => [part, before[part], now]);
    return { ...entry, version: rule.version ?? 1, moved };
  });
}

const ACTIONS: Record<string, string> = {
  created: "Placed",
  proposed: "Read",
  confirmed: "Confirmed",
  edited: "Edited",
  released: "Released",
  dismissed: "Dismissed",
};

/** With `after`, only what has happened since that version. */
export function History({ rule, after = 0 }: { rule: Rule; after?: number }): VNode {
  const tools = useTools();
  const loaded = useLoad(`${rule.version} ${rule.state} ${rule.proposal?.state}`, (client) =>
    client.rule(rule.id),
  );
  return (
    <Await loaded={loaded}>
      {({ history }) => (
        <ol class="stack history">
          {replay(history, tools)
            .filter(({ version, action }) => version > after || ["released", "dismissed"].includes(action))
            .map(({ action, by, at, moved }, index) => (
              <li key={index}>
                <strong>
                  {action === "expired" ? (
                    "Expired"
                  ) : (
                    <>
                      {ACTIONS[action] ?? action} by{" "}
                      <bdi>{action === "released" && by === "until" ? "its check" : by}</bdi>
                    </>
                  )}
                </strong>
                , <Time at={at} as="exactly" />
                {moved.map(([part, before, now]) => (
                  <p key={part} class="prose">
                    {part}: {before && <del dir="auto">{before}</del>}
                    {before && " → "}
                    <ins dir="auto">{now ?? "none"}</ins>
                  </p>
                ))}
              </li>
            ))}
        </ol>
      )}
    </Await>
  );
}

/** Shows a colleague's change to someone who was about to act on the rule as it was before. */
export function ChangedSince({
  rule,
  version,
  onRead,
}: {
  rule: Rule;
  version: number;
  onRead(): void;
}): VNode {
  const isReleased = rule.state === "released";
  return (
    <div class="fate warn" role="alert">
      <p>This rule was {isReleased ? "released" : "changed"} while you had it open.</p>
      <History rule={rule} after={version} />
      {!isReleased && (
        <p>
          <button type="button" onClick={onRead}>
            I have read the change
          </button>
        </p>
      )}
    </div>
  );
}
