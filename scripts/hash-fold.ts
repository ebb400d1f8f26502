// Writes src/store/snapshot-format.ts, which git ignores. The format is a hash of all the code that turns a stored log
// into a state, so any change to that code has the snapshots rebuilt, and nobody has to remember to ask for it.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const { outputFiles } = buildSync({
  entryPoints: ["src/store/log.ts"],
  external: ["./snapshot-format.ts"],
  packages: "external",
  bundle: true,
  minify: true,
  format: "esm",
  write: false,
});
const hash = createHash("sha256");
for (const { contents } of outputFiles) hash.update(contents);
writeFileSync(
  "src/store/snapshot-format.ts",
  `// scripts/hash-fold.ts writes this file.\nexport const SNAPSHOT_FORMAT: number = ${hash.digest().readUIntBE(0, 6)};\n`,
);
