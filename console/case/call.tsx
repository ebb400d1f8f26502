import type { VNode } from "preact";
import { figure, parsed } from "../format.ts";
import { boardLink } from "../route.ts";
import { callWords, useTools } from "../tools.ts";
import { Badge, Code, Fold } from "../ui/parts.tsx";
import { useCase } from "./context.ts";
import type { Answer, CallItem } from "./items.ts";
import { RefButton, Verbatim, WithRefs } from "./refs.tsx";
import { OUTCOMES } from "./words.ts";

const INPUT_PREVIEW_CHARS = 160;

interface Report {
  answer: string;
  /** Reports from format 1 say `verified`. */
  findings: { claim: string; quote: string; ref: string; quote_found?: boolean; verified?: boolean }[];
  stopped?: string;
  note?: string;
}

function shownText({ content }: Answer): string {
  const lines = content.map((part) =>
    part.type === "text" ? part.text : part.type === "attachment" ? part.attachment.name : part.tool_name,
  );
  return lines.join("\n");
}

/** Why a call was refused or failed, for staff: with the rule's words, and without the advice to the model. */
export function whyNot(answer: Answer): string {
  const holds = answer.hold?.rules.map(({ author, text }) => `Held by ${author}'s rule: ${text}`);
  return holds?.join("\n") ?? shownText(answer).replace(/\nNothing was done\. Do not tell[^\n]*$/, "");
}

/** A read that went well is the usual thing, and has no badge. */
export function OutcomeBadge({ call: { answer, isWrite } }: { call: CallItem }): VNode | null {
  if (!answer) return <Badge tone="info">Running</Badge>;
  const [label, tone] = OUTCOMES[answer.outcome];
  return answer.outcome === "done" && !isWrite ? null : <Badge tone={tone}>{label}</Badge>;
}

export function Call({ call }: { call: CallItem }): VNode {
  const { tool, input, answer } = call;
  const tools = useTools();
  // A handoff's reason and message follow it in the timeline.
  const words = callWords(tools, tool, tool === "hand_off" ? {} : input);
  const summary = (
    <>
      <span class="muted clipped grow">{words.slice(0, INPUT_PREVIEW_CHARS)}</span>
      {tool === "delegate" && <Badge tone="info">Subagent</Badge>}
      {answer?.blob && <Badge>Pointer</Badge>}
      <OutcomeBadge call={call} />
    </>
  );
  return (
    <>
      <Fold summary={summary}>
        <CallDetail call={call} />
      </Fold>
      {answer?.outcome === "refused" && <p class="refusal prose">{whyNot(answer)}</p>}
    </>
  );
}

function CallDetail({ call: { ref, tool, input, step, answer, reads } }: { call: CallItem }): VNode {
  const { id } = useCase();
  const report = tool === "delegate" && answer && (parsed(shownText(answer)) as Report | undefined);
  return (
    <div class="stack">
      <h3>
        Input to <code>{tool}</code>
      </h3>
      <Verbatim text={JSON.stringify(input)} />
      {answer && <h3>What the model was shown</h3>}
      {report ? <Findings report={report} /> : answer && <Verbatim text={shownText(answer)} />}
      {answer?.fault && (
        <>
          <h3>What the tool threw, which the model was not shown</h3>
          <Code>{answer.fault}</Code>
        </>
      )}
      {reads.length > 0 && <h3>What the subagent fetched</h3>}
      {reads.map((read) => (
        <p key={read.ref}>
          <RefButton name={read.ref} /> <code>{read.label}</code>
        </p>
      ))}
      <p class="row">
        {answer && (
          <RefButton
            name={ref}
            label={answer.blob ? `${ref}: all ${figure(answer.blob.tokens)} tokens` : ref}
          />
        )}
        {answer?.transcript && <RefButton name={`${ref}t`} label={`${ref}t: the subagent's transcript`} />}
        <a href={boardLink(id, { step })}>What the model saw at step {step}</a>
      </p>
    </div>
  );
}

function Findings({ report }: { report: Report }): VNode {
  return (
    <>
      {report.stopped && <p class="notice warn">The subagent stopped early. {report.stopped}</p>}
      {report.answer && (
        <p class="prose">
          <WithRefs text={report.answer} />
        </p>
      )}
      {report.findings.map(({ claim, quote, ref, verified, quote_found = verified }, index) => (
        <div key={index} class="effect">
          <p>{claim}</p>
          <blockquote class="prose muted">“{quote}”</blockquote>
          <p class="row">
            <Badge tone={quote_found ? "good" : "bad"}>
              {quote_found ? "Quote found in its source" : "Quote not found"}
            </Badge>
            {ref && <RefButton name={ref} />}
          </p>
        </div>
      ))}
      {report.note && <p class="hint">{report.note}</p>}
    </>
  );
}
