import type { Env } from "../core/env.ts";
import type { Agent } from "../define/agent.ts";
import type { ToolEnv } from "../define/tool.ts";
import { plainName } from "./catalogue.ts";
import { type Connection, createModel, type Model } from "./client.ts";
import { ModelFailure } from "./failure.ts";

/** `npm start` and the tests set this key when the simulator plays the model. */
export const SIMULATED = "simulated";

/** How this deployment reaches its models. It throws whatever the agent's own functions throw. */
export function connectionOf({ modelClient, modelHeaders, models }: Agent, env: Env): Connection {
  return {
    apiKey: env.ANTHROPIC_API_KEY,
    baseUrl: env.ANTHROPIC_BASE_URL,
    workspaceId: env.ANTHROPIC_WORKSPACE_ID,
    headers: modelHeaders?.(env as ToolEnv),
    // A test must reach its simulator, and never the project's real account.
    client: env.ANTHROPIC_API_KEY === SIMULATED ? undefined : modelClient?.(env as ToolEnv),
    models,
  };
}

/** It connects anew for each call, so that a client may be made with a token that expires. */
export function modelOf(agent: () => Agent, env: Env): Model {
  return async (request, call) => {
    let connection: Connection;
    try {
      connection = connectionOf(agent(), env);
    } catch {
      throw new ModelFailure("lasting", "The agent's modelClient or modelHeaders threw.");
    }
    // Where the simulator stands in for a cloud, it is given the model's name at Anthropic.
    const standsIn = agent().modelClient && !connection.client;
    const model = standsIn ? plainName(agent().models[request.model]?.like ?? request.model) : request.model;
    return createModel(connection)({ ...request, model }, call);
  };
}
