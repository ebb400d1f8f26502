import type { AgentSettings } from "caseboard/client";
import type { VNode } from "preact";
import { useCase } from "../case/context.ts";
import type { Step } from "../case/items.ts";
import { dollars, figure, percent, short } from "../format.ts";
import { promptTokens } from "./kinds.ts";

const SPENDERS = {
  turn: "steps",
  check: "checks",
  summary: "summaries",
  subagent: "subagents",
  rule: "rules",
  suggestion: "suggestions",
};

export function Totals({ agent }: { agent: AgentSettings | undefined }): VNode {
  const { log } = useCase();
  const sum = (of: (step: Step) => number): number => log.steps.reduce((total, step) => total + of(step), 0);
  const peak = (of: (step: Step) => number): number =>
    log.steps.reduce((most, step) => Math.max(most, of(step)), 0);
  const cached = sum(({ usage }) => usage.cacheReadTokens);
  const spent = Object.entries(log.dollarsByKind)
    .filter(([, value]) => value > 0)
    .map(([kind, value]) => `${SPENDERS[kind as keyof typeof SPENDERS]} ${dollars(value)}`);
  const totals = [
    [
      agent ? `Cost (limit ${dollars(agent.limits.dollarsPerCase)})` : "Cost",
      dollars(log.dollars),
      spent.join(", "),
    ],
    ["Cache hits", percent(cached, sum(promptTokens)), `${figure(cached)} tokens read from the cache`],
    [
      "Largest window",
      figure(peak((step) => step.windowTokens)),
      `unmanaged, an estimated ${short(peak((step) => step.unmanagedTokens))}`,
    ],
    [
      "Sent over all steps",
      figure(sum((step) => step.windowTokens)),
      `unmanaged, an estimated ${short(sum((step) => step.unmanagedTokens))}`,
    ],
  ];
  return (
    <dl class="totals">
      {totals.map(([label, value, detail]) => (
        <div key={label} class="card">
          <dt class="muted">{label}</dt>
          <dd class="total">{value}</dd>
          <dd class="hint">{detail}</dd>
        </div>
      ))}
    </dl>
  );
}
