import { builtinModules } from "node:module";
import { resolve } from "node:path";
import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";

export interface RunningWorker {
  miniflare: Miniflare;
  url: string;
}

/** Bundles one entry of this folder, and runs it in workerd under the name "main". */
export async function startWorker(entry: string, options: object): Promise<RunningWorker> {
  const { outputFiles } = await build({
    entryPoints: [resolve(import.meta.dirname, "..", entry)],
    bundle: true,
    format: "esm",
    target: "es2024",
    conditions: ["caseboard-source", "workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*", ...builtinModules],
    logLevel: "error",
    write: false,
  });
  const modules = [{ type: "ESModule" as const, path: "worker.js", contents: outputFiles[0]?.text }];
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      logRequests: false,
      // Opens the path at which a mail can be posted.
      unsafeTriggerHandlers: true,
      handleStructuredLogs({ level, message }) {
        if (level === "error") console.error(message);
      },
      workers: [{ name: "main", modules, compatibilityDate: "2026-12-01", ...options }],
    }),
  );
  try {
    return { miniflare, url: (await miniflare.ready).origin };
  } catch (error) {
    await miniflare.dispose();
    throw error;
  }
}
