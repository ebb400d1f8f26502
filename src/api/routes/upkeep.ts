import { z } from "@hono/zod-openapi";
import { caseById } from "../../case/api.ts";
import { diagnose } from "../../services/doctor.ts";
import { stalledCases } from "../../store/cases.ts";
import { database } from "../../store/database.ts";
import { nameOf } from "../auth.ts";
import { route } from "../route.ts";

const MAX_RESUMED = 1_000;

const lines = (description: string): z.ZodType<string[]> => z.array(z.string()).openapi({ description });

export const upkeepRoutes = [
  route({
    method: "post",
    path: "/v1/doctor",
    access: "service",
    summary: "Try the models, bindings and channels",
    description:
      "This is what `caseboard doctor` asks. It adds to `/health` one tiny request of each kind, which costs about as much as one reply. It opens no case, and writes to no customer.",
    returns: z.object({
      passed: lines("What was tried, and works."),
      problems: lines("What keeps the desk from working, and what to do about it."),
      warnings: lines("What the desk works without."),
    }),
    handle: ({ runtime, env }) => diagnose(runtime, env),
  }),
  route({
    method: "post",
    path: "/v1/desk/resume",
    access: "staff",
    summary: "Resume all the cases that a failing model stopped",
    description: `Use it after mending a key or raising the spending cap at Anthropic. Each case tries the model again, and the agent takes it back if that answers, so asking too early does no harm. A case that a person has taken or answered stays theirs. One call reaches the ${MAX_RESUMED} that have waited longest.`,
    returns: z.object({
      trying: z.int().openapi({ description: "How many cases are trying the model again." }),
      unreached: z.int().openapi({ description: "How many could not be asked. Call again for those." }),
    }),
    async handle({ env, caller }) {
      const stalled = await stalledCases(database(env), MAX_RESUMED);
      const asked = await Promise.allSettled(
        stalled.map(({ id }) => caseById(env, id).retryModel(nameOf(caller))),
      );
      return {
        trying: asked.filter((each) => each.status === "fulfilled" && each.value).length,
        unreached: asked.filter(({ status }) => status === "rejected").length,
      };
    },
  }),
];
