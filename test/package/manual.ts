// The samples of the manual that was installed with the package, tried in the project that installed it.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { run } from "./shell.ts";

const docsOf = (project: string): string => join(project, "node_modules/caseboard/docs");

function samples(project: string, page: string, language: string): string[] {
  const text = readFileSync(join(docsOf(project), page), "utf8");
  const blocks = text.matchAll(new RegExp(`^ *\`\`\`${language}\n(.*?)^ *\`\`\``, "gms"));
  return Array.from(blocks, ([, code = ""]) => code);
}

/** A sample that is a whole file names it in its first line. */
const fileOf = (code: string): string | undefined => code.match(/^\/\/ (\S+\.ts)\n/)?.[1];

function save(path: string, code: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, code);
}

/** Any other sample is a few settings, of the agent unless its first one is listed here. */
const AROUND: Record<string, string> = {
  facts: `defineTool({ name: "", description: "", input: z.object({ order_id: z.string() }), effect: "write", run() {}, SAMPLE })`,
  send: `defineAgent({ instructions: "", verify: { find: () => null, SAMPLE } })`,
  isRule: `chatwoot({ url: "", accountId: 1, secret: "", token: "", SAMPLE })`,
  customer: `email({ from: "", binding: {} as SendEmail, SAMPLE })`,
};

/** What the samples leave to their reader. */
const GIVEN = `import { chatwoot, cloudflareAccess, defineAgent, defineTool, email, zendesk, type ModelClient } from "caseboard";
import { z } from "zod";
declare module "caseboard" {
  interface ToolEnv extends Record<\`\${"DEPOT" | "GATEWAY" | "CHATWOOT" | "ZENDESK" | "ZENDESK_CLIENT" | "BEDROCK"}_\${"TOKEN" | "SECRET" | "KEY"}\`, string> {
    EMAIL: SendEmail; AI: Ai; VECTORS: Vectorize;
  }
}
declare const AnthropicBedrock: new (options: object) => ModelClient;
declare const customerWithAddress: (address: string) => string | null;
`;

export function samplesCompile(project: string): void {
  let count = 0;
  for (const page of readdirSync(docsOf(project)).filter((name) => name.endsWith(".md"))) {
    const folder = join(project, "src/manual", page);
    save(
      join(folder, "src/gateway.ts"),
      "export declare const GATEWAY: string, isSigned: (...all: unknown[]) => boolean;",
    );
    for (const code of samples(project, page, "ts")) {
      const around = AROUND[code.match(/\w+/)?.[0] ?? ""] ?? `defineAgent({ instructions: "", SAMPLE })`;
      const file = fileOf(code);
      save(join(folder, file ?? `${count}.ts`), file ? code : GIVEN + around.replace("SAMPLE", () => code));
      count++;
    }
  }
  assert.ok(count > 20, `Only ${count} samples were found`);
  run(project, "npm", "run", "typecheck");
  rmSync(join(project, "src/manual"), { recursive: true });
}

/** The second page's test needs that page's agent, which takes the place of the project's own. */
export function sampleTestsPass(project: string): void {
  for (const page of ["testing.md", "identity.md"]) {
    const files = samples(project, page, "ts").flatMap((code) => {
      const file = fileOf(code);
      if (file) save(join(project, file), code);
      return file ?? [];
    });
    const tests = files.filter((file) => file.endsWith(".test.ts"));
    assert.equal(tests.length, 1);
    run(project, "npm", "test", "--", ...tests);
  }
}

/** Types each command that needs only the running project. A request that is refused fails the script. */
export function commandsRun(project: string, welcome: string): void {
  const url = String(welcome.match(/running at (\S+)/)?.[1]);
  const commands = [
    "api.md",
    "knowledge.md",
    "testing.md",
    "tools.md",
    "rules.md",
    "operating.md",
    "privacy.md",
  ]
    .flatMap((page) => samples(project, page, "sh"))
    .filter((code) => !/shop\.example|caseboard eval/.test(code));
  const script = `set -eo pipefail\ncurl() { command curl --fail-with-body "$@"; }\n${commands.join("")}`;
  save(join(project, "manual.sh"), script.replace("http://127.0.0.1:8787", url));
  run(project, "bash", "manual.sh");
}
