import { caseById } from "../case/api.ts";
import { isRejection, Rejection } from "../core/errors.ts";
import type { IncomingUpdate } from "../define/channel.ts";
import type { Intake } from "./context.ts";
import { caseFor } from "./intake.ts";

/** Passes news from the shop to a case that exists. Returns its id, or null if the case was erased. */
export async function takeInUpdate(intake: Intake, update: IncomingUpdate): Promise<string | null> {
  const { id, conversationId, text, data } = update;
  if (!update.caseId && !conversationId)
    throw new Rejection(422, "An update needs a caseId or a conversationId.", "data.conversationId");
  const caseId = update.caseId ?? (await caseFor(intake, { conversationId: conversationId ?? "" }))?.caseId;
  if (!caseId) return null;
  try {
    await caseById(intake.env, caseId).update({ text, data, once: { key: `update ${id}` } });
    return caseId;
  } catch (error) {
    if (isRejection(error) && error.status === 410) return null;
    throw error;
  }
}
