import { CaseboardError, newKey } from "./http.ts";

const ANSWER_MS = 15_000;
/** The slowest upload that is worth waiting for: 40 kbit/s. */
const SLOWEST_BYTES_PER_MS = 5;

/** How long one attempt to send this much may take. `fetch` cannot tell a slow upload from a dead one. */
export function patienceMs(bytes: number): number {
  return ANSWER_MS + Math.ceil(bytes / SLOWEST_BYTES_PER_MS);
}

/**
 * Keeps the idempotency key of each case's last draft until the server has answered for it. Only the last is
 * kept: once the customer has moved on to other words, an earlier "yes" typed again is a new message.
 */
export class DraftKeys {
  readonly #unanswered = new Map<string, { content: string; key: string }>();

  async send<Answer>(
    casePath: string,
    text: string,
    files: (Blob & { name?: string })[],
    deliver: (key: string) => Promise<Answer>,
  ): Promise<Answer> {
    const content = JSON.stringify([text, files.map(({ name, size, type }) => [name, size, type])]);
    const last = this.#unanswered.get(casePath);
    const draft = last?.content === content ? last : { content, key: newKey() };
    this.#unanswered.set(casePath, draft);
    const forget = (): void => {
      if (this.#unanswered.get(casePath) === draft) this.#unanswered.delete(casePath);
    };
    try {
      const answer = await deliver(draft.key);
      forget();
      return answer;
    } catch (error) {
      if (isAboutContent(error)) forget();
      throw error;
    }
  }
}

/**
 * Whether the server refused the message or a file for what it holds, and so has never stored it. A refused
 * token proves no such thing, because an earlier attempt may have arrived while the token was good.
 */
export function isAboutContent(error: unknown): error is CaseboardError {
  return error instanceof CaseboardError && [400, 409, 413, 415, 422].includes(error.status);
}
