// Bundles the console into dist/assets/console, and Northwind's additions into dist/assets/northwind.
import { copyFile, cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

const ASSETS = "dist/assets";
const CHAT = "examples/northwind/chat";
const BUNDLED = ["preact", "uplot", "eventsource-parser", "marked"];

async function bundle(folder: string, entryPoints: string[]): Promise<void> {
  await build({
    entryPoints,
    outdir: join(ASSETS, folder),
    entryNames: "[name]",
    tsconfig: "console/tsconfig.json",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2024",
    logLevel: "warning",
  });
}

await bundle("console", ["console/main.tsx", "console/styles/console.css"]);
await cp("console/public", join(ASSETS, "console"), { recursive: true });
await copyFile("console/_headers", join(ASSETS, "_headers"));
const licences = BUNDLED.map(
  async (name) => `${name}\n\n${await readFile(`node_modules/${name}/LICENSE`, "utf8")}`,
);
await writeFile(join(ASSETS, "console/LICENSES.txt"), (await Promise.all(licences)).join("\n\n"));

await bundle("northwind", [
  `${CHAT}/chat.css`,
  `${CHAT}/console-addon.ts`,
  "examples/northwind/crowd/fill-desk.ts",
]);
await copyFile(`${CHAT}/index.html`, join(ASSETS, "northwind/index.html"));
