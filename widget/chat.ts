// One case's chat, without the drawing: the conversation, the draft, and what is on its way.
import { newKey } from "../src/client/http.ts";
import {
  CaseboardError,
  type CaseClient,
  type Conversation,
  createClient,
  NO_CONVERSATION,
} from "../src/client/index.ts";
import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS_PER_MESSAGE, MAX_UPLOAD_BYTES } from "../src/core/limits.ts";
import { type Draft, DraftStore } from "./drafts.ts";
import { Outbox, type Pending } from "./outbox.ts";
import { prepare } from "./photos.ts";
import { fetchSession, type Session, type SessionSource } from "./session.ts";
import { fetchWithProgress } from "./upload.ts";
import type { Problem } from "./words.ts";

const FILE_PROBLEMS: Record<number, Problem["word"]> = {
  409: "tooManyFiles",
  413: "fileTooLarge",
  415: "fileUnknown",
};

export interface ChatOwner {
  changed(): void;
  /** The site now hands out another case, as it does when somebody else has signed in. */
  replaced(): void;
}

export class Chat {
  conversation: Conversation = NO_CONVERSATION;
  draft: Draft = { key: newKey(), text: "", files: [] };
  /** Files that were chosen and are still being shrunk. */
  preparing: File[] = [];
  problems: Problem[] = [];
  readonly client: CaseClient;
  readonly outbox: Outbox;
  readonly #url: string;
  readonly #store: DraftStore;
  readonly #changed: () => void;
  readonly #signal: AbortSignal;
  #prepared: Promise<void> = Promise.resolve();
  #unwatch = (): void => {};

  constructor({ url, caseId, token }: Session, source: SessionSource, owner: ChatOwner, signal: AbortSignal) {
    async function refreshToken(): Promise<string> {
      const next = await fetchSession(source);
      if (next.caseId === caseId) return next.token;
      owner.replaced();
      throw new CaseboardError(new Response(null, { status: 403 }));
    }
    const fetch = fetchWithProgress((file, sentBytes) => this.outbox.uploaded(file, sentBytes));
    this.client = createClient({ url, token, refreshToken, fetch }).case(caseId);
    this.#url = url;
    this.#store = new DraftStore(caseId);
    this.#changed = owner.changed;
    this.#signal = signal;
    this.outbox = new Outbox(
      this.client,
      this.#store,
      { changed: owner.changed, stored: () => this.#stored(), refused: (...why) => this.#refused(...why) },
      signal,
    );
  }

  async start(): Promise<void> {
    const { draft, outgoing } = await this.#store.load();
    const signal = this.#signal;
    signal.throwIfAborted();
    this.draft = { ...this.draft, ...draft };
    this.outbox.restore(outgoing);
    // A phone that slept or changed networks keeps a dead stream, and is not told. So it starts a new one.
    addEventListener("online", () => this.#watch(), { signal });
    document.addEventListener("visibilitychange", () => document.hidden || this.#watch(), { signal });
    signal.addEventListener("abort", () => this.#unwatch());
    this.#watch();
  }

  type(text: string): void {
    this.#setDraft({ text });
  }

  attach(files: File[]): void {
    this.problems = [];
    for (const file of files) {
      this.preparing.push(file);
      // One at a time, because a decoded camera photo takes 50 MB or more.
      this.#prepared = this.#prepared.then(async () => {
        const word = await this.#add(file).catch(() => "fileUnreadable" as const);
        if (word) this.problems.push({ word, name: file.name });
        this.preparing.shift();
        this.#changed();
      });
    }
    this.#changed();
  }

  detach(file: File): void {
    this.#setDraft({ files: this.draft.files.filter((other) => other !== file) });
  }

  async send(): Promise<void> {
    this.problems = [];
    if (this.preparing.length > 0) await this.#prepared;
    const { key, text, files } = this.draft;
    // If a file has just failed, the customer should see that before the words go without it.
    if (this.problems.length > 0 || (!text.trim() && files.length === 0)) return this.#changed();
    this.outbox.add({ key, text: text.trim(), files });
    this.#setDraft({ text: "", files: [] });
  }

  /** Takes a message that failed back into the box. Unless it is changed there, it keeps its key. */
  edit(message: Pending): void {
    this.outbox.remove(message);
    this.#takeBack(message);
  }

  complain(problem: Problem): void {
    this.problems = [problem];
    this.#changed();
  }

  async #add(chosen: File): Promise<Problem["word"] | undefined> {
    if (this.draft.files.length >= MAX_ATTACHMENTS_PER_MESSAGE) return "tooManyFiles";
    if (chosen.size === 0) return "fileUnreadable";
    const file = await prepare(chosen, this.#url);
    // A photo that this browser cannot read may still be one that the server can shrink.
    if (file.size > (file.type.startsWith("image/") ? MAX_UPLOAD_BYTES : MAX_ATTACHMENT_BYTES))
      return "fileTooLarge";
    // A copy, since a retry has to send the same bytes even if the file on the disk has changed.
    const copy = new File([await file.arrayBuffer()], file.name, { type: file.type });
    this.#setDraft({ files: [...this.draft.files, copy] });
    return undefined;
  }

  #setDraft(change: Partial<Draft>): void {
    this.draft = { ...this.draft, key: newKey(), ...change };
    void this.#store.saveDraft(this.draft, "files" in change);
    this.#changed();
  }

  #takeBack({ key, text, files }: Draft): void {
    const typed = this.draft;
    const isBlank = !typed.text && typed.files.length === 0;
    this.#setDraft({
      key: isBlank ? key : newKey(),
      text: [text, typed.text].filter(Boolean).join("\n"),
      files: [...files, ...typed.files],
    });
  }

  /** The rest of the message goes back into the box, so that the file at fault blocks nothing. */
  #refused({ text, files }: Draft, { file, status }: CaseboardError): void {
    this.#takeBack({ key: newKey(), text, files: files.filter((other) => other !== file) });
    const name = (file as File | undefined)?.name;
    this.complain(
      file ? { word: FILE_PROBLEMS[status] ?? "fileUnreadable", name } : { word: "messageRefused" },
    );
  }

  #stored(): void {
    if (this.conversation.connection === "live") this.outbox.reconcile(this.conversation.messages);
    else this.#watch();
  }

  #watch(): void {
    this.#unwatch();
    if (this.#signal.aborted) return;
    let wasLive = false;
    this.#unwatch = this.client.watch((next) => {
      const { connection, error } = next;
      const isErased = connection === "ended" && !error;
      // A new stream starts from nothing, so what is on the screen stays until it has caught up.
      const isCurrent = connection === "live" || isErased;
      this.conversation = isCurrent ? next : { ...this.conversation, draft: "", connection, error };
      if (connection === "live") {
        this.outbox.reconcile(next.messages);
        if (!wasLive) this.outbox.retry();
      }
      wasLive = connection === "live";
      if (isErased) this.#forget();
      this.#changed();
    });
  }

  #forget(): void {
    this.draft = { key: newKey(), text: "", files: [] };
    this.outbox.restore([]);
    void this.#store.clear();
  }
}
