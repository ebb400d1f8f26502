import type { CaseWindow } from "caseboard/client";
import type { VNode } from "preact";
import { Call } from "../case/call.tsx";
import { useCase } from "../case/context.ts";
import type { Step } from "../case/items.ts";
import { RefButton, Verbatim, WithRefs } from "../case/refs.tsx";
import { count, dollars, figure, parsed } from "../format.ts";
import { useLoad } from "../hooks/load.ts";
import { Await } from "../ui/loading.tsx";
import { Badge, Code, Fold, save, Tail, Time } from "../ui/parts.tsx";

const BLOCKS_AT_ONCE = 60;
const PREVIEW_CHARS = 200;

/** The parts of a Messages API request that are drawn. The download has all of it. */
interface Block {
  type: string;
  text?: string;
  thinking?: string;
  name?: string;
  input?: unknown;
  content?: string | Block[];
  source?: { media_type?: string };
  is_error?: boolean;
  cache_control?: object;
}

interface Request {
  system?: string | Block[];
  tools?: { name: string; defer_loading?: boolean }[];
  messages: { role: string; content: string | Block[] }[];
}

export function StepDetail({ step: replied }: { step: Step }): VNode {
  const { id, log } = useCase();
  const { step, sentAt, usage, content, refs } = replied;
  const sent = useLoad(String(step), (client) => client.case(id).window(step));
  const said = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
  return (
    <section class="card stack" aria-label="Selected step">
      <div class="row">
        <h2 class="grow">Step {figure(step)}</h2>
        {sent.data && (
          <button
            type="button"
            class="quiet"
            onClick={() => save(new Blob([JSON.stringify(sent.data?.request, null, 2)]), `step-${step}.json`)}
          >
            Save the request as JSON
          </button>
        )}
      </div>
      <p class="muted">
        Sent <Time at={sentAt} />. {figure(usage.cacheReadTokens)} tokens read from the cache,{" "}
        {figure(usage.cacheWriteTokens)} written to it, {figure(usage.inputTokens)} uncached and{" "}
        {figure(usage.outputTokens)} in the reply: {dollars(usage.dollars)}.
      </p>
      <h3>What the model did</h3>
      {said && (
        <p class="effect prose" dir="auto">
          <WithRefs text={said} />
        </p>
      )}
      {refs
        .flatMap((ref) => log.calls.get(ref) ?? [])
        .map((call) => (
          <div key={call.ref} class="call">
            <Call call={call} />
          </div>
        ))}
      <h3>What it saw: the exact request</h3>
      <Await loaded={sent}>{(window) => <RequestBlocks window={window} />}</Await>
    </section>
  );
}

function blocksOf(content: string | Block[] = []): Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function textIn(block: Block): string {
  if (block.type === "tool_use") return `${block.name} ${JSON.stringify(block.input)}`;
  if (block.type === "tool_result" || block.type === "search_result")
    return blocksOf(block.content).map(textIn).join("\n");
  if (block.source) return `(${block.source.media_type ?? block.type})`;
  if (block.type.endsWith("thinking")) return block.thinking || "(not readable)";
  return block.text ?? JSON.stringify(block);
}

function RequestBlocks({ window }: { window: CaseWindow }): VNode {
  const { system, tools = [], messages, ...settings } = window.request as unknown as Request;
  const deferred = tools.filter((tool) => tool.defer_loading).length;
  const blocks = messages.flatMap(({ role, content }) => blocksOf(content).map((block) => ({ role, block })));
  return (
    <div class="request">
      <Fold summary={<Line speaker="settings" text={JSON.stringify(settings)} />}>
        <Code>{JSON.stringify(settings, null, 2)}</Code>
      </Fold>
      <Fold
        summary={
          <Line
            speaker="tools"
            text={`${count(tools.length - deferred, "tool")}${deferred ? `, and ${deferred} deferred` : ""}`}
          />
        }
      >
        <Code>{JSON.stringify(tools, null, 2)}</Code>
      </Fold>
      {blocksOf(system).map((block, index) => (
        <BlockRow key={index} speaker="system" block={block} />
      ))}
      <Tail items={blocks} size={BLOCKS_AT_ONCE} class="blocks">
        {({ role, block }, index) => (
          <li key={index}>
            <BlockRow speaker={role} block={block} />
          </li>
        )}
      </Tail>
    </div>
  );
}

function Line({ speaker, text }: { speaker: string; text: string }): VNode {
  return (
    <>
      <span class="speaker muted">{speaker}</span>
      <span class="clipped grow">{text.slice(0, PREVIEW_CHARS)}</span>
    </>
  );
}

const SPEAKERS: Record<string, string> = { tool_use: "call", tool_result: "result", thinking: "thinking" };

function BlockRow({ speaker, block }: { speaker: string; block: Block }): VNode {
  const { log } = useCase();
  const text = textIn(block);
  const { ref = "", cleared } = ((block.type === "tool_result" && parsed(text)) || {}) as {
    ref?: string;
    cleared?: true;
  };
  // A tool's own result may have a field called `ref`.
  const stored = log.calls.get(ref)?.answer;
  const summary = (
    <>
      <Line speaker={SPEAKERS[block.type] ?? speaker} text={text} />
      {stored && (cleared ? <Badge>Cleared</Badge> : stored.blob && <Badge>Pointer</Badge>)}
      {block.is_error && <Badge tone="bad">Error</Badge>}
      {block.cache_control && <Badge tone="info">Cached to here</Badge>}
    </>
  );
  return (
    <Fold summary={summary}>
      <div class="stack">
        <Verbatim text={text} />
        {stored && (
          <p>
            <RefButton name={ref} label={`${ref}: the whole result`} />
          </p>
        )}
      </div>
    </Fold>
  );
}
