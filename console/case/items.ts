// What a case's thread and its board are made of.
import type { Approval } from "caseboard/client";
import { count } from "../format.ts";
import type { Remark } from "./remarks.ts";
import type { EventOf } from "./words.ts";

export type Step = EventOf<"model.replied">;
export type Answer = EventOf<"tool.answered" | "subagent.read">;

export type SeenRule = Approval["rules"][number];

export interface Placed {
  seq: number;
  /** The `seq` under which it entered the window, which for a message is when the model read it. */
  enteredSeq?: number;
}

export interface MessageItem extends Placed {
  kind: "message";
  message: EventOf<"message.created">;
}

export interface CallItem extends Placed {
  kind: "call";
  ref: string;
  tool: string;
  input: unknown;
  /** The step at which the model asked for it. */
  step: number;
  isWrite?: boolean;
  answer?: Answer;
  /** What a subagent read. */
  reads: Answer[];
}

/** A clearing or a compaction. */
export interface EditItem extends Placed {
  kind: "edit";
  epoch: EventOf<"epoch.started">;
  /** The first step to see it. */
  step: number;
  /** Where the compaction before it had cut. */
  afterSeq: number;
}

interface RemarkItem extends Placed, Remark {
  kind: "remark";
}

/** A reply that the agent wrote and the customer never got. */
export interface UnsentItem extends Placed {
  kind: "unsent";
  text: string;
  title: string;
  why: string;
}

/** A rule entered the model's request, was released by a result, or left the request for another reason. */
export interface RuleItem extends Placed {
  kind: "rule";
  change: "given" | "released" | "lifted";
  rule: SeenRule;
  step: number;
}

/** A card, and what has come of it so far. */
export interface CardState {
  approval: Approval;
  decided?: EventOf<"approval.decided">;
  /** The call that ran because it was approved. */
  call?: CallItem;
}

export type Item = MessageItem | CallItem | EditItem | RuleItem | RemarkItem | UnsentItem;

export function editWords({ epoch }: EditItem): string {
  const cleared = Object.keys(epoch.stubs).length;
  if (!epoch.compaction) return `${count(cleared, "result")} cleared`;
  return cleared > 0 ? `Compacted, and ${count(cleared, "result")} cleared` : "History compacted";
}
