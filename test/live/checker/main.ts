// Lets any reader stand in for the checker. With no argument it prints the requests, shuffled and without their
// labels. Given a file of answers, it scores them. Usage: npx node --conditions=caseboard-source test/live/checker/main.ts [ANSWERS]

import { readFileSync } from "node:fs";
import { readVerdict } from "../../../src/case/replies/model-check.ts";
import { textOf } from "../../../src/log/content.ts";
import { score } from "./measure.ts";
import { LABELLED, type Question, questions } from "./requests.ts";

const PREFACE = `Each question below is one request to a model. To save reading, the parts that requests share are printed once:
a request is the system prompt, the agent and the case above it, then an assistant turn that says "Read.", and then its own record.
Answer each as if it were the only one. Write one JSON object that holds each answer under its question's id.`;

const PARTS: [string, (question: Question) => string][] = [
  ["# System prompt", ({ request }) => request.system[0].text],
  ["## Agent (the system prompt goes on)", ({ request }) => request.system[1].text],
  ["### Case (the first user message)", ({ request }) => textOf(request.messages[0].content)],
];

function printed(asked: Question[], [part, ...deeper] = PARTS): string[] {
  if (!part) return asked.map(({ id, request }) => `Question ${id}: ${request.messages.at(-1).content}`);
  const [heading, textIn] = part;
  return [...Map.groupBy(asked, textIn)].flatMap(([text, alike]) => [
    heading,
    text,
    ...printed(alike, deeper),
  ]);
}

const [file] = process.argv.slice(2);
if (file) {
  const answers = Object.entries(JSON.parse(readFileSync(file, "utf8")));
  const { meetsAims, shares, errors } = score(
    LABELLED,
    Object.fromEntries(answers.map(([id, answer]) => [id, readVerdict(answer).ok])),
  );
  console.log([`As a stand-in, ${shares}.`, ...errors].join("\n"));
  process.exitCode = meetsAims ? 0 : 1;
} else {
  console.log([PREFACE, ...printed(await questions())].join("\n\n"));
}
