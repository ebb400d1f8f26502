import { tracing, WorkerEntrypoint } from "cloudflare:workers";
import { systemClock } from "../core/ports.ts";
import { type Connection, createModel } from "../model/client.ts";
import { observed } from "../model/observed.ts";
import { modelBehind, type Relay } from "../model/relay.ts";
import { type Assignment, type CaseLine, investigate, type Report } from "./investigate.ts";

/** It has no bindings or secrets. All that it may use arrives with the call. */
export default class Subagent extends WorkerEntrypoint {
  investigate(assignment: Assignment, way: Connection | Relay, line: CaseLine): Promise<Report> {
    // A call that is relayed through the case is traced there.
    const model =
      typeof way === "function"
        ? modelBehind(way)
        : observed(createModel(way), { clock: systemClock, tracer: tracing });
    return investigate(assignment, line, model, systemClock);
  }

  override fetch(): Response {
    return new Response("Not found", { status: 404 });
  }
}
