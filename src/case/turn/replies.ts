// A reply's life: the model proposes it, and a later move of the turn sends it.

import { nextMessageRef } from "../conversation/handoff.ts";
import type { Engine } from "../engine.ts";

export async function sendReply({ journal }: Engine): Promise<void> {
  const { state } = journal;
  if (!state.proposedReply) return;
  const { text, sources } = state.proposedReply;
  journal.commit([{ type: "message.created", ref: nextMessageRef(state), author: "agent", text, sources }]);
}
