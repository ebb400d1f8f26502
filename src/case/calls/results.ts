import type { Env } from "../../core/env.ts";
import type { Json } from "../../core/json.ts";
import { report, traceOf } from "../../core/report.ts";
import { byteLength, clip } from "../../core/text.ts";
import type { Tool } from "../../define/tool.ts";
import type { Attachment, Part, StoredBlob } from "../../log/content.ts";
import { textOf } from "../../log/content.ts";
import type { Answer, Logged } from "../../log/events.ts";
import { WHOLE_READS } from "../../log/fold/pointers.ts";
import type { CaseState } from "../../log/state.ts";
import { MAX_RESULT_BYTES, POINTER_TOKENS, pointerTo } from "../../results/preview/pointer.ts";
import { blobSource, type Source, textSource } from "../../results/read/source.ts";
import type { Archive, Document } from "../../results/recall/recall.ts";
import { scalarsOf } from "../../results/table/tree.ts";
import { windowTokens } from "../../window/size.ts";
import { estimateTokens } from "../../window/tokens.ts";
import type { Engine } from "../engine.ts";
import { saying } from "./answers.ts";
import { resultText } from "./result-text.ts";

const RECENT_MESSAGES = 3;
const SUBJECT_CHARS = 2_000;
const MAX_PAGE_TOKENS = 20_000;
const PUT_ATTEMPTS = 2;

function blobPrefix(caseId: string): string {
  return `cases/${caseId}/`;
}

/** The keys of a case's objects in R2, a page at a time. */
export async function* blobKeys(env: Env, caseId: string): AsyncGenerator<string[]> {
  for (let cursor: string | undefined, more = true; more; ) {
    const page = await env.BLOBS.list({ prefix: blobPrefix(caseId), cursor });
    if (page.objects.length > 0) yield page.objects.map(({ key }) => key);
    [more, cursor] = [page.truncated, page.truncated ? page.cursor : undefined];
  }
}

/** Every attempt has its own key, because R2 takes one write a second to each. */
export async function putBlob(
  { platform, journal }: Engine,
  name: string,
  body: string | Uint8Array,
): Promise<StoredBlob> {
  const { env, random } = platform;
  const { caseId } = journal.state;
  for (let attempt = 1; ; attempt++) {
    journal.erasureSignal.throwIfAborted();
    const key = `${blobPrefix(caseId)}${name}.${random().toString(36).slice(2)}`;
    let etag: string | undefined;
    try {
      etag = (await env.BLOBS.put(key, body))?.etag;
    } catch (error) {
      if (attempt < PUT_ATTEMPTS) continue;
      throw error;
    }
    // Erasure may have listed the bucket while this was on its way.
    if (journal.tombstone) await env.BLOBS.delete(key);
    return { key, etag, bytes: typeof body === "string" ? byteLength(body) : body.byteLength };
  }
}

/** A call's share of the window. Results that the model has not seen cannot be cleared, so they must not fill it. */
export function roomTokens({ platform, journal: { state } }: Engine): number {
  const { windowTokens: limit } = platform.agent().limits;
  return Math.max(POINTER_TOKENS, Math.floor((limit - windowTokens(state)) / (state.calls.length + 1)));
}

/** The largest result of this tool that is shown whole. */
function inlineTokens(engine: Engine, tool: Omit<Tool, "run">): number {
  const { window, limits } = engine.platform.agent();
  if (tool.inline) return limits.windowTokens / 2;
  // A result far larger than those that the model wanted whole is another kind of thing, and still gets a pointer.
  const read = engine.journal.state.readWhole.find((each) => each.tool === tool.name)?.tokens ?? [];
  const learnt = read.length < WHOLE_READS ? 0 : Math.max(MAX_PAGE_TOKENS, 2 * Math.max(...read));
  return Math.min(Math.max(window.inlineTokens, learnt), roomTokens(engine));
}

/** The customer's recent words and the call's own input, which may name the row that the model is after. */
function subjectOf(state: CaseState, ref: string): string {
  const said = [
    ...(state.brief?.quoted ?? []),
    ...state.window.flatMap((entry) => (entry.kind === "input" ? entry.quoted : [])),
    ...state.inbox.filter((item) => item.kind === "message"),
  ];
  const recent = said.filter(({ author }) => author === "customer").slice(-RECENT_MESSAGES);
  const input = scalarsOf((state.calls.find((call) => call.ref === ref)?.input ?? {}) as Json);
  return [...recent.map(({ text }) => text), input.join(", ")]
    .map((text) => clip(text, SUBJECT_CHARS))
    .join("\n");
}

/** What the model is shown of a tool's result. It never throws: by now a write has happened. */
export async function present(
  engine: Engine,
  ref: string,
  tool: Omit<Tool, "run">,
  value: unknown,
): Promise<Answer> {
  const { journal } = engine;
  const lost = (why: string, start = ""): Answer =>
    saying(
      tool.effect === "write" ? "done" : "failed",
      `The call ran, but its result ${why}.${start && ` It began: ${clip(start, 1_000)}`}`,
    );
  const put = (name: string, body: Uint8Array): Promise<StoredBlob> => putBlob(engine, name, body);
  const written = await resultText({ platform: engine.platform, ref, put }, value).catch(() => undefined);
  if (!written) return lost("is neither JSON nor text");
  const { text } = written;
  const files = written.files.map((attachment): Part => ({ type: "attachment", attachment }));
  if (byteLength(text) > MAX_RESULT_BYTES)
    return lost(`is over the limit of ${MAX_RESULT_BYTES / 2 ** 20} MB. Ask for less at a time`, text);

  const tokens = estimateTokens(text);
  if (tokens <= inlineTokens(engine, tool)) {
    return { outcome: "done", content: [{ type: "text", text }, ...files] };
  }
  try {
    const blob = { ...(await putBlob(engine, ref, text)), tokens };
    const preview = await Promise.try(() => tool.preview?.(value)).catch(() => undefined);
    const pointer = pointerTo(ref, text, { preview, about: subjectOf(journal.state, ref) });
    return { outcome: "done", content: [{ type: "text", text: pointer }, ...files], blob };
  } catch (error) {
    report("error", "result.unstored", { caseId: journal.state.caseId, ref, ...traceOf(error) });
    return lost("is too large to show and could not be stored", text);
  }
}

export function pageTokens({ platform }: Engine): number {
  return Math.min(Math.max(platform.agent().window.inlineTokens, POINTER_TOKENS), MAX_PAGE_TOKENS);
}

function documentOf({ platform }: Engine, event: Logged | undefined): Document | undefined {
  if (event?.type === "message.created")
    return {
      seq: event.seq,
      ref: event.ref,
      label: event.author,
      source: textSource(event.text + (event.quote ?? "")),
    };
  if (event?.type === "attachment.stored" && "pointer" in event.attachment) {
    const { name, key, bytes } = event.attachment;
    return {
      seq: event.seq,
      ref: event.ref,
      label: name,
      source: blobSource(platform.env.BLOBS, key, bytes),
    };
  }

  if (event?.type === "update.created") {
    const { seq, ref, text, data } = event;
    return { seq, ref, label: "update", source: textSource(JSON.stringify({ text, data })) };
  }
  if (event?.type !== "tool.answered" && event?.type !== "subagent.read") return undefined;
  const { seq, ref, label, blob, content } = event;
  return {
    seq,
    ref,
    label,
    source: blob ? blobSource(platform.env.BLOBS, blob.key, blob.bytes) : textSource(textOf(content)),
  };
}

/** What a ref names. Refs are looked up in the case's own log, so none can reach another case. */
export function sourceOf(engine: Engine, ref: string): Source | undefined {
  const { platform, journal } = engine;
  const delegated = ref.endsWith("t") ? journal.log.find(ref.slice(0, -1)) : undefined;
  const transcript = delegated?.type === "tool.answered" ? delegated.transcript : undefined;
  return transcript
    ? blobSource(platform.env.BLOBS, transcript.key, transcript.bytes)
    : documentOf(engine, journal.log.find(ref))?.source;
}

/** By its own ref, or by that of a result that reopened it. */
export function attachmentOf({ journal }: Engine, ref: string): Attachment | undefined {
  // A file that a tool returned is kept in the call's result: `r7f1` is in `r7`.
  const event = journal.log.find(ref.replace(/f\d+$/, ""));
  if (event?.type === "attachment.stored") return event.ref === ref ? event.attachment : undefined;
  if (event?.type !== "tool.answered" && event?.type !== "subagent.read") return undefined;
  const files = event.content.flatMap((part) => (part.type === "attachment" ? [part.attachment] : []));
  return files.find((file) => file.ref === ref || (event.ref === ref && (event.isCopy || !file.fromTool)));
}

export function archiveOf(engine: Engine): Archive {
  const { journal } = engine;
  // A file that staff uploaded may never be sent, so it is not offered to the model.
  const isOriginal = (event: Logged): boolean =>
    event.type === "attachment.stored"
      ? "pointer" in event.attachment && !event.byStaff
      : !("isCopy" in event);
  return {
    caseId: journal.state.caseId,
    find: (ref) => documentOf(engine, journal.log.find(ref)),
    after: (seq, limit) =>
      journal.log
        .since(
          seq,
          ["message.created", "attachment.stored", "update.created", "tool.answered", "subagent.read"],
          limit,
        )
        .filter(isOriginal)
        .take(limit)
        .toArray()
        .flatMap((event) => documentOf(engine, event) ?? []),
  };
}
