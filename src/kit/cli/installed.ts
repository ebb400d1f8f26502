import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { type Manifest, parseManifest, specIn } from "./manifest.ts";

/** Caseboard's own folder. The built CLI is one level deeper than its source. */
export const PACKAGE_ROOT = resolve(
  import.meta.dirname,
  import.meta.url.endsWith(".ts") ? "../../.." : "../../../..",
);

export function manifestAt(folder: string): Manifest {
  const path = join(folder, "package.json");
  return existsSync(path) ? parseManifest(readFileSync(path, "utf8")) : {};
}

/** With the slashes that npm and wrangler take on every system. */
export function pathFrom(folder: string, target: string): string {
  return relative(folder, target).replaceAll("\\", "/");
}

/**
 * Finds the tarball or git URL that this copy came from, for `project` to depend on. A bare version number
 * would be looked up in the registry, where this name is not Caseboard's. Under npx, the source is recorded in
 * a package.json in npm's cache.
 */
export function specFor(project: string, packageRoot = PACKAGE_ROOT): string {
  if (basename(dirname(packageRoot)) !== "node_modules") return `file:${pathFrom(project, packageRoot)}`;
  const installer = resolve(packageRoot, "../..");
  const spec = specIn(manifestAt(installer), "caseboard");
  if (spec === undefined) {
    throw new Error(
      "Run `npm install <tarball or git URL>` in this folder first, then `npx caseboard init`.",
    );
  }
  return spec.startsWith("file:") ? `file:${pathFrom(project, resolve(installer, spec.slice(5)))}` : spec;
}
