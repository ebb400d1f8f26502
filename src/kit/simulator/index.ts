export {
  dollarsFor,
  MODELS,
  type ModelSpec,
  type Prices,
  promptTokensOf,
  type TokenUsage,
} from "./models.ts";
export type { Block, BlockOf, MessagesRequest, Tool } from "./schema.ts";
export {
  byKind,
  lastResults,
  lastUserText,
  passingChecks,
  script,
  type ToolExchange,
  textOf,
  toolExchanges,
} from "./script.ts";
export { type ServedSimulator, serveSimulator } from "./serve.ts";
export { createSimulator } from "./simulator.ts";
export { countTokens } from "./tokens.ts";
export type * from "./types.ts";
