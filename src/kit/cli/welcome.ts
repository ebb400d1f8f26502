import type { Health } from "../../services/health.ts";
import type { DevServer } from "./launch.ts";

/** Tells the user what to try next. It never prints a key that the user supplied. */
export async function welcome(
  { url, key, madeKey, scripted, project }: DevServer,
  chatUrl: string,
): Promise<string> {
  const { customerId, message } = project.try;
  const curl = `curl -s -H "authorization: Bearer $CASEBOARD_KEY" -H "content-type: application/json"`;
  const model = scripted
    ? "There is no ANTHROPIC_API_KEY, so a scripted model answers from the local simulator.\n" +
      "To talk to Claude, set the key in the environment or in .dev.vars."
    : "The agent talks to Claude with your ANTHROPIC_API_KEY.";
  return `
Caseboard is running at ${url}
${model}
${await warnings(url)}
Open a case and write to it${madeKey ? "" : ", in a shell where CASEBOARD_KEY is set"}:
${madeKey ? `\n  export CASEBOARD_KEY=${key}` : ""}
  CASE=$(${curl} \\
    ${url}/v1/cases -d ${quoted({ customerId })} | node -p 'JSON.parse(fs.readFileSync(0)).id')
  ${curl} \\
    "${url}/v1/cases/$CASE/messages?wait=60" -d ${quoted({ text: message })}

Chat box       ${chatUrl}
API reference  ${url}/docs
Console        ${url}/console/#token=${await supervisorToken(url, key)}

Press Ctrl-C to stop.
`;
}

/** Reports what /health finds wrong. Otherwise the only sign of a wrong setting would be events that never come. */
async function warnings(url: string): Promise<string> {
  const response = await fetch(`${url}/health`);
  // A project's own Worker may answer this path in its own way.
  const { problems = [], warnings = [] } = (await response.json().catch(() => ({}))) as Partial<Health>;
  return [...problems, ...warnings].map((problem) => `Warning: ${problem}\n`).join("");
}

function quoted(body: object): string {
  return `'${JSON.stringify(body).replaceAll("'", "'\\''")}'`;
}

async function supervisorToken(url: string, key: string): Promise<string> {
  const response = await fetch(`${url}/v1/tokens`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify({ role: "supervisor", name: "Supervisor" }),
  });
  if (!response.ok) throw new Error(`The Worker answered ${response.status}: ${await response.text()}`);
  return ((await response.json()) as { token: string }).token;
}
