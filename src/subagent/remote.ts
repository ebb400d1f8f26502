// The main Worker's end of the service binding.
import type { Env } from "../core/env.ts";
import type { Agent } from "../define/agent.ts";
import type { Connection, Model } from "../model/client.ts";
import { connectionOf } from "../model/connection.ts";
import { type Relay, relayTo } from "../model/relay.ts";
import type { Assignment, CaseLine, Report } from "./assignment.ts";

interface SubagentWorker {
  investigate(assignment: Assignment, way: Connection | Relay, line: CaseLine): Promise<Report>;
}

/** `model` makes the subagent's requests if the project has a client of its own. */
export function sendSubagent(
  agent: Agent,
  env: Env,
  model: Model,
  assignment: Assignment,
  line: CaseLine,
): Promise<Report> {
  const way = agent.modelClient
    ? relayTo(model, AbortSignal.timeout(assignment.deadlineMs))
    : connectionOf(agent, env);
  return (env.SUBAGENT as unknown as SubagentWorker).investigate(assignment, way, line);
}
