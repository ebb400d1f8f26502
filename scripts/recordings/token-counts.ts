import { readFileSync } from "node:fs";
import { type Call, createSimulator, MODELS, type ModelSpec } from "../../src/kit/simulator/index.ts";
import { betasFor, EARLIER_MODELS, post } from "./requests.ts";
import { note } from "./verdicts.ts";

export async function reportTokenCounts(path: string): Promise<void> {
  const simulator = createSimulator({
    model: () => ({ stopReason: "end_turn" }),
    models: EARLIER_MODELS,
    keepRequests: false,
  });
  const rows: { ratio: number; tokens: number; current: boolean; tools: boolean }[] = [];
  for (const line of readFileSync(path, "utf8").trim().split("\n")) {
    const { id, model, input_tokens: tokens, request } = JSON.parse(line);
    const { output_format: format, ...body } = { ...request, model, max_tokens: 64_000 };
    if (format) {
      body.output_config = { ...body.output_config, format };
      note("Adapted for counting: output_format becomes output_config.format", id);
    }
    await post(simulator, "messages", body, { "anthropic-beta": betasFor(body).join() });
    const { error, promptTokens } = simulator.calls.at(-1) as Call;
    if (error) {
      note(`Not counted: ${error}`, id);
      continue;
    }
    const current =
      ({ ...MODELS, ...EARLIER_MODELS } as Record<string, ModelSpec>)[model]?.sampling === false;
    rows.push({ ratio: promptTokens / tokens, tokens, current, tools: Boolean(request.tools?.length) });
  }
  const groups = {
    all: rows,
    "with tools": rows.filter((row) => row.tools),
    "without tools": rows.filter((row) => !row.tools),
    "2,000 tokens or more": rows.filter((row) => row.tokens >= 2000),
    "current tokenizer": rows.filter((row) => row.current),
  };
  console.log("\nSimulated ÷ real input tokens");
  for (const [name, group] of Object.entries(groups)) {
    const ratios = group.map((row) => row.ratio);
    const [p10, median, p90] = [0.1, 0.5, 0.9].map((share) => quantile(ratios, share).toFixed(2));
    const error = quantile(
      ratios.map((ratio) => Math.abs(ratio - 1) * 100),
      0.5,
    ).toFixed(1);
    console.log(
      `  ${name} (${group.length}): median ${median}, p10 ${p10}, p90 ${p90}; median error ${error}%`,
    );
  }
}

function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}
