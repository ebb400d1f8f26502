import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import type { Client } from "../../client/index.ts";
import type { Diagnosis } from "../../services/doctor.ts";
import { readProject } from "../testing/project.ts";
import { adviceOn, ENV_OPTION, mistakesIn, readDeployment } from "./deployment.ts";
import { URL_OPTION, withDesk } from "./running-desk.ts";

export const diagnosisOf = (client: Client): Promise<Diagnosis> => client.request("POST", "/v1/doctor");

/** Prints what was found, and says whether the desk is fit for customers. */
export function tell({ passed, warnings, problems }: Diagnosis, say: (line: string) => void): boolean {
  for (const line of passed) say(`ok       ${line}`);
  for (const line of warnings) say(`Warning: ${line}`);
  for (const line of problems) say(`PROBLEM: ${line}`);
  return problems.length === 0;
}

/** `caseboard doctor`. In a project's folder it also reads the wrangler configs. */
export async function doctor(args: string[]): Promise<void> {
  const { url, env } = parseArgs({ args, options: { ...URL_OPTION, ...ENV_OPTION } }).values;
  const project = existsSync("package.json") ? await readProject() : undefined;
  const deployment =
    project && existsSync(project.configs[0]) ? await readDeployment(project, env) : undefined;
  console.log(`Checking ${url}`);
  const found = await withDesk(url, diagnosisOf);
  if (deployment) {
    found.problems.push(...mistakesIn(deployment));
    found.warnings.push(...adviceOn(deployment));
  }
  if (tell(found, console.log)) console.log("\nNo problems found.");
  else process.exitCode = 1;
}
