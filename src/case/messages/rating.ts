import type { Rating } from "../../log/events.ts";
import type { Once } from "../api.ts";
import type { Engine } from "../engine.ts";
import { keepReceipt, receiptFor } from "../receipts.ts";

/** Gives the rating that now stands. A late copy of a request does not undo a rating that came after it. */
export function rate(engine: Engine, rating: Rating, once: Once | undefined): Rating {
  const standing = engine.journal.state.rating;
  if (standing && receiptFor(engine, once) !== undefined) return standing;
  const remember = (): void => keepReceipt(engine, once, true);
  if (standing?.score === rating.score && standing.comment === rating.comment) remember();
  else engine.journal.commit([{ type: "case.rated", ...rating }], remember);
  return rating;
}
