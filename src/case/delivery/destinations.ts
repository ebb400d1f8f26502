// A destination turns each event of a case into the parcels that go out for it. outbox.ts does the sending.

import type { Delivery } from "../../define/channel.ts";
import type { CaseEvent, EventOf, Logged } from "../../log/events.ts";
import type { CaseState } from "../../log/state.ts";
import type { Engine } from "../engine.ts";

/** One thing to send. */
export interface Parcel {
  /** It is the only way that these words reach the customer. */
  isReply: boolean;
  /** Sending it twice does no harm. */
  isRepeatable: boolean;
  /** Asked again just before sending. */
  isWanted(): boolean;
  send(signal: AbortSignal): Promise<Delivery>;
  /** Undefined when there is no way to tell. */
  arrived?(signal: AbortSignal): Promise<boolean | undefined>;
  /** Learns of a takeover whose webhook has not come yet. */
  checkHands?(signal: AbortSignal): Promise<void>;
}

export interface Destination {
  /** It names the job and the cursor. */
  name: string;
  types: CaseEvent["type"][];
  isInUse(engine: Engine): boolean;
  label(engine: Engine): string;
  /** Always the same list for one event, since the cursor counts in it. */
  parcels(engine: Engine, event: Logged): Parcel[];
}

/** Statuses which say that the request was not acted on, and may be later. */
const NOT_NOW = [401, 408, 409, 425, 429, 503];

/** What an HTTP answer says about a send. `isFinal` picks the statuses at which to give up. */
export function deliveryOf(
  { ok, status, headers, body }: Response,
  isFinal: (status: number) => boolean,
): Delivery {
  body?.cancel().catch(() => {});
  if (ok) return { outcome: "sent" };
  const why = `The answer was ${status}.`;
  const isNotNow = NOT_NOW.includes(status);
  if (!isNotNow && isFinal(status)) return { outcome: "refused", why };
  const afterMs = Number(headers.get("retry-after")) * 1_000 || undefined;
  return { outcome: isNotNow || status < 500 ? "later" : "in_doubt", why, afterMs };
}

/** Once a person has taken over, or the case has become a draft, only the line that tells the customer so still goes out. */
export function mayStillSay(state: CaseState, message: EventOf<"message.created">): boolean {
  if (message.author !== "agent" || message.seq > state.takenOverSeq) return true;
  return message.purpose === "handoff" && state.lastMessage?.ref === message.ref;
}
