import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { createSimulator, lastResults, serveSimulator } from "../../src/kit/simulator/index.ts";
import { listed, mcpServer, said } from "../tools/support.ts";

const CASE = `
  import { DurableObject } from "cloudflare:workers";
  import { defineAgent } from "../../src/define/agent.ts";
  import { systemClock } from "../../src/core/ports.ts";
  import { createModel } from "../../src/model/client.ts";
  import { relayTo } from "../../src/model/relay.ts";
  import { loadToolbox } from "../../src/tools/toolbox.ts";

  let url;
  const agent = defineAgent({ instructions: "Help.", mcp: () => [{ name: "depot", url, reads: ["papers"] }] });

  export class Case extends DurableObject {
    async delegate(caseId, baseUrl) {
      const { tools: [tool] } = await loadToolbox(agent, this.env, systemClock);
      const tools = [{ name: tool.name, description: tool.description, input_schema: tool.schema }];
      const assignment = { caseId, task: "Damaged?", refs: [], model: "claude-haiku-5-5", tools, rules: [], deadlineMs: 30000 };
      let dollars = 0;
      // Two of the cases lend the subagent their own client, as they would one for Bedrock.
      const connection = { apiKey: "test", baseUrl };
      const way = caseId < "c" ? connection : relayTo(createModel(connection), AbortSignal.timeout(30000));
      const { answer, stopped } = await this.env.SUBAGENT.investigate(assignment, way, {
        mayCall: async () => true,
        spent: async (usage) => { dollars += usage.dollars; },
        callTool: async (_, input) => {
          const context = { env: this.env, idempotencyKey: caseId, signal: AbortSignal.timeout(20000) };
          return { ref: "r1", text: await tool.run(await tool.parse(JSON.parse(input)), context), isError: false };
        },
      });
      return { answer, stopped, paid: dollars > 0 };
    }
  }
  export default {
    async fetch(request, env) {
      if (request.method === "GET") return env.SUBAGENT.fetch(request);
      const { caseId, mcpUrl, baseUrl } = await request.json();
      url = mcpUrl;
      return Response.json(await env.CASE.getByName(caseId).delegate(caseId, baseUrl));
    },
  };
`;

async function worker(name, contents) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
  });
  return { name, modules: true, script: outputFiles[0].text, compatibilityDate: "2026-12-01" };
}

let miniflare: Miniflare;
beforeAll(async () => {
  const bindings = {
    durableObjects: { CASE: { className: "Case", useSQLite: true } },
    r2Buckets: ["BLOBS"],
    serviceBindings: { SUBAGENT: "subagent" },
  };
  const workers = [
    { ...(await worker("case", CASE)), ...bindings },
    await worker("subagent", 'export { default } from "../../src/subagent/worker.ts";'),
  ];
  miniflare = new Miniflare(convertV4MiniflareOptions({ cf: false, workers }));
});
afterAll(() => miniflare.dispose());

it.each([false, true])(
  "runs four subagents at once, reading from MCP through their cases (sessions: %s)",
  async (sessions) => {
    const depot = await mcpServer([listed("papers")], { sessions });
    // Nobody is answered until all four have asked.
    const together = Promise.withResolvers();
    depot.answer = ({ arguments: { caseId } }) => {
      if (depot.calls.length === 4) together.resolve();
      return together.promise.then(() => said(`Papers of ${caseId}`));
    };
    const model = (prompt) =>
      lastResults(prompt)[0]?.output ?? {
        calls: [{ name: "depot__papers", input: { caseId: prompt.caseId } }],
      };
    const served = await serveSimulator(createSimulator({ model }));
    onTestFinished(() => served.close());

    const cases = ["a", "b", "c", "d"];
    const reports = await Promise.all(
      cases.map(async (caseId) => {
        const body = JSON.stringify({ caseId, mcpUrl: depot.url, baseUrl: served.url });
        return (await miniflare.dispatchFetch("http://localhost/", { method: "POST", body })).json();
      }),
    );
    expect(reports).toEqual(cases.map((id) => ({ answer: `ref: r1\nPapers of ${id}`, paid: true })));
    expect(depot.open.size).toBe(0);
  },
);

it("answers no HTTP request", async () => {
  expect((await miniflare.dispatchFetch("http://localhost/")).status).toBe(404);
});
