import type { NewMessage } from "../../../src/case/api.ts";
import type { Scene } from "../scene.ts";
import { AUTOMATIC, FORGERIES, filler, tagOf } from "./words.ts";

const PHOTO = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const PDF = Buffer.from("%PDF-1.4\n1 0 obj << /Type /Page >> endobj\n%%EOF");
/** Just under the limit on a message, and six bytes a character once it is JSON. */
const HUGE = "\u0001".repeat(400_000);

/** Messages into cases. Each is sent again under the same key until it is acknowledged. */
export class Customers {
  /** How many conversations are in the helpdesk. The others come through the API. */
  helpdeskShare = 0;
  readonly #scene: Scene;
  #sent = 0;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  /** The case's id is known at once, and the rest follows. */
  open(
    customerId: string,
    { anonymous = false, text = this.#chatter() } = {},
  ): { caseId: string; opened: Promise<void> } {
    const scene = this.#scene;
    const caseId = `c${scene.customers.size + 1}`;
    scene.customers.set(caseId, customerId);
    if (scene.run.dice.chance(this.helpdeskShare)) {
      scene.helpdesk.start(caseId, anonymous ? undefined : customerId);
      return { caseId, opened: this.write(caseId, { text }) };
    }
    const opened = this.#send(caseId, { author: "customer", text }, (message) =>
      scene.insist(() =>
        scene
          .case(caseId)
          .open({ caseId, customerId: anonymous ? undefined : customerId, message, once: { key: "open" } }),
      ),
    );
    return { caseId, opened };
  }

  write(caseId: string, message: Partial<NewMessage> = {}): Promise<void> {
    const scene = this.#scene;
    // Staff answer in the helpdesk or from the console.
    const isThere = scene.helpdesk.has(caseId) && (message.author !== "staff" || scene.run.dice.chance(0.5));
    return this.#send(caseId, { author: "customer", text: this.#chatter(), ...message }, (tagged) =>
      isThere ? scene.helpdesk.write(caseId, tagged) : scene.insist(() => scene.case(caseId).post(tagged)),
    );
  }

  /** A mail that may not be the customer's, or that a program sent. */
  async writeDoubtfully(caseId: string): Promise<void> {
    const { helpdesk, run } = this.#scene;
    if (!helpdesk.has(caseId)) return;
    const automatic = run.dice.pick([undefined, undefined, undefined, "answer", "other"] as const);
    await this.write(caseId, automatic ? { automatic, text: AUTOMATIC } : { isUnproven: true });
  }

  writeAtLength(caseId: string): Promise<void> {
    return this.write(caseId, { text: this.#scene.run.dice.chance(0.05) ? HUGE : filler(20_000) });
  }

  async attach(caseId: string, message: Partial<NewMessage> = {}): Promise<void> {
    const scene = this.#scene;
    const file = {
      name: "damage",
      bytes: new Uint8Array(scene.run.dice.pick([PHOTO, PHOTO, PDF])),
      byStaff: message.author === "staff",
      once: { key: `file${++this.#sent}` },
    };
    const stored = await scene.insist(() => scene.case(caseId).attach(file));
    if (stored) await this.write(caseId, { ...message, attachments: [stored.ref] });
  }

  #chatter(): string {
    const { dice } = this.#scene.run;
    return dice.pick([
      "Refund order 4417, please.",
      "Hello? \ud83d",
      dice.pick(FORGERIES),
      dice.pick(FORGERIES),
      filler(900),
    ]);
  }

  async #send(
    caseId: string,
    message: NewMessage,
    post: (message: NewMessage) => Promise<unknown>,
  ): Promise<void> {
    const scene = this.#scene;
    const audit = scene.audit(caseId);
    const tag = tagOf(caseId, ++this.#sent);
    if (audit.status === "working") scene.run.note("messages in mid-turn", tag);
    if (await post({ ...message, text: `${tag} ${message.text}`, once: { key: tag } }))
      audit.acknowledged(tag);
  }
}
