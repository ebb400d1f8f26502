// What the box adds to a chat: the draft and its photos, keeping them through a reload, and how far the customer has read.
import { Chat, type Host } from "../src/client/chat.ts";
import { type CaseboardError, newKey } from "../src/client/http.ts";
import type { Draft, Pending } from "../src/client/outbox.ts";
import type { ChatSession } from "../src/client/session.ts";
import { chatOf } from "../src/core/chat-id.ts";
import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS_PER_MESSAGE, MAX_UPLOAD_BYTES } from "../src/core/limits.ts";
import { DraftStore } from "./drafts.ts";
import { prepare } from "./photos.ts";
import { fetchWithProgress } from "./upload.ts";
import type { Problem } from "./words.ts";

const FILE_PROBLEMS: Record<number, Problem["word"]> = {
  409: "tooManyFiles",
  413: "fileTooLarge",
  415: "fileUnknown",
};

/** There is no script when the box was loaded as a module, or bundled into one. */
const SCRIPT_ORIGIN = new URL((document.currentScript as HTMLScriptElement | null)?.src || location.href)
  .origin;

export class BoxChat extends Chat {
  draft: Draft = { key: newKey(), text: "", files: [] };
  /** Files that were chosen and are still being shrunk. They are in the draft, or in a message that waits for them. */
  readonly preparing = new Set<File>();
  problems: Problem[] = [];
  /** Whether what the browser had kept has been read. */
  isLoaded = false;
  protected override fetch = fetchWithProgress((file, sentBytes) => this.#uploaded(file as File, sentBytes));
  readonly #url: string;
  readonly #store: DraftStore;
  #prepared: Promise<void> = Promise.resolve();
  /** The time of the last message that the customer has seen. It is undefined until the browser has been asked. */
  #readTo: string | undefined;

  constructor({ url = SCRIPT_ORIGIN, ...session }: ChatSession, host: Host) {
    super({ url, ...session }, host);
    this.#url = url;
    this.#store = new DraftStore(chatOf(session.caseId), host.signal);
    void this.#load();
  }

  get hasUnread(): boolean {
    const reply = this.messages.findLast(({ author }) => author !== "customer");
    return reply !== undefined && this.#readTo !== undefined && reply.at > this.#readTo;
  }

  markRead(): void {
    const at = this.messages.at(-1)?.at;
    if (!at || at <= (this.#readTo ?? "")) return;
    this.#readTo = at;
    void this.#store.saveReadTo(at);
  }

  /** The customer may have read on in another tab since the last stream. */
  override watch(): void {
    super.watch();
    void this.#store.readTo().then((at) => {
      if (at >= (this.#readTo ?? "")) this.#readTo = at;
      this.changed();
    });
  }

  type(text: string): void {
    this.#setDraft({ text });
  }

  attach(chosen: File[]): void {
    const room = Math.max(0, MAX_ATTACHMENTS_PER_MESSAGE - this.draft.files.length);
    const files = chosen.slice(0, room);
    this.problems = chosen.slice(room).map(({ name }) => ({ word: "tooManyFiles", name }));
    for (const file of files) {
      this.preparing.add(file);
      // One at a time, because a decoded camera photo takes 50 MB or more.
      this.#prepared = this.#prepared.then(async () =>
        this.#replace(file, await this.#fitToSend(file).catch(() => "fileUnreadable" as const)),
      );
    }
    this.#setDraft({ files: [...this.draft.files, ...files] });
  }

  detach(file: File): void {
    this.#setDraft({ files: this.draft.files.filter((other) => other !== file) });
  }

  /** What is in the box at this moment goes, once its photos are ready. */
  sendDraft(): void {
    const { key, text, files } = this.draft;
    this.problems = [];
    if (text.trim() || files.length > 0)
      void this.#store.saveOutgoing(this.send({ key, text: text.trim(), files }));
    this.#setDraft({ text: "", files: [] });
  }

  /** Takes a message that was not sent back into the box. Unless it is changed there, it keeps its key. */
  edit(message: Pending, key = message.key): void {
    const typed = this.draft;
    this.outbox.remove(message);
    this.#setDraft({
      key: !typed.text && typed.files.length === 0 ? key : newKey(),
      text: [message.text, typed.text].filter(Boolean).join("\n"),
      files: [...message.files, ...typed.files],
    });
  }

  complain(...problems: Problem[]): void {
    this.problems = problems;
    this.changed();
  }

  override async deliver(message: Pending): Promise<void> {
    if (message.files.some((file) => this.preparing.has(file))) await this.#prepared;
    // If one of its files has failed, it is back in the box.
    if (!this.outbox.pending.includes(message)) return;
    // The key is stored first, so that a reload in mid-request repeats the message under the same one.
    await this.#store.saveOutgoing(message);
    await super.deliver(message);
  }

  override forget(message: Pending): void {
    void this.#store.forget(message);
  }

  /** The rest of the message goes back into the box, so that the file at fault blocks nothing. */
  override refused(message: Pending, { file, status }: CaseboardError): void {
    message.files = message.files.filter((other) => other !== file);
    this.edit(message, newKey());
    const name = (file as File | undefined)?.name;
    this.complain(
      file ? { word: FILE_PROBLEMS[status] ?? "fileUnreadable", name } : { word: "messageRefused" },
    );
  }

  protected override erased(): void {
    super.erased();
    this.draft = { key: newKey(), text: "", files: [] };
    void this.#store.clear();
  }

  async #load(): Promise<void> {
    const { draft, outgoing } = await this.#store.load();
    this.draft = { ...this.draft, ...draft };
    this.outbox.restore(outgoing);
    this.outbox.reconcile(this.messages);
    this.isLoaded = true;
    if (this.conversation.connection === "live") this.outbox.retry();
    this.changed();
  }

  async #fitToSend(chosen: File): Promise<File | Problem["word"]> {
    if (chosen.size === 0) return "fileUnreadable";
    const file = await prepare(chosen, this.#url);
    // A photo that this browser cannot read may still be one that the server can shrink.
    if (file.size > (file.type.startsWith("image/") ? MAX_UPLOAD_BYTES : MAX_ATTACHMENT_BYTES))
      return "fileTooLarge";
    // A copy, since a retry has to send the same bytes even if the file on the disk has changed.
    return new File([await file.arrayBuffer()], file.name, { type: file.type });
  }

  /** If a file has failed, its message comes back, so that the customer sees that before the words go without it. */
  #replace(chosen: File, outcome: File | Problem["word"]): void {
    this.preparing.delete(chosen);
    const hasFailed = typeof outcome === "string";
    const replaced = (files: File[]): File[] =>
      files.flatMap((file) => (file !== chosen ? [file] : hasFailed ? [] : [outcome]));
    const message = this.outbox.pending.find(({ files }) => files.includes(chosen));
    if (message) {
      message.files = replaced(message.files);
      if (hasFailed) this.edit(message, newKey());
    } else if (this.draft.files.includes(chosen)) this.#setDraft({ files: replaced(this.draft.files) });
    else return;
    if (hasFailed) this.problems.push({ word: outcome, name: chosen.name });
    this.changed();
  }

  #setDraft(change: Partial<Draft>): void {
    this.draft = { ...this.draft, key: newKey(), ...change };
    const ready = this.draft.files.filter((file) => !this.preparing.has(file));
    void this.#store.saveDraft({ ...this.draft, files: ready }, "files" in change);
    this.changed();
  }

  #uploaded(file: File, sentBytes: number): void {
    const message = this.outbox.pending.find(({ files }) => files.includes(file));
    if (!message) return;
    const bytesOf = (files: File[]): number => files.reduce((sum, { size }) => sum + size, 0);
    const before = message.files.slice(0, message.files.indexOf(file));
    message.progress = (bytesOf(before) + sentBytes) / bytesOf(message.files);
    this.changed();
  }
}
