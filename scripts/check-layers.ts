// Checks the direction of imports, and that no file imports itself by way of others.
import { globSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";

/** A folder imports only from itself and from the rows above its own. */
const LAYERS = [
  ["src/core"],
  ["src/text"],
  ["src/log"],
  ["src/define"],
  ["src/window", "src/rules"],
  ["src/model", "src/store", "src/results"],
  ["src/knowledge"],
  ["src/tools", "src/subagent"],
  ["src/case"],
  ["src/services", "durable-objects"],
  ["src/api", "src/channels"],
  ["src/assemble.ts"],
  ["src/index.ts"],
  ["src/client", "src/kit/simulator"],
  ["src/kit/sync"],
  ["src/kit/testing"],
  ["src/kit/eval"],
  ["src/kit/cli"],
];

const SOURCES = "{src,durable-objects,console,widget,examples,scripts,bench,test}/**/*.{ts,tsx}";
const IMPORT = /^(?:(?:import|export)\s[^;"`=]*?\sfrom |import )"([^"]+)"|\bimport\("([^"]+)"\)/gm;

/** What a file imports from this project: paths from the root, and the package's own name. Types count too. */
function importsOf(file: string): string[] {
  return [...readFileSync(file, "utf8").matchAll(IMPORT)].flatMap(([, declared, dynamic]) => {
    const name = declared ?? dynamic ?? "";
    if (name.startsWith(".")) return [posix.join(posix.dirname(file), name)];
    return isInside(name, "caseboard") ? [name] : [];
  });
}

const isInside = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);
const isPackaged = (path: string): boolean => isInside(path, "src") || isInside(path, "durable-objects");
const folderOf = (path: string): string | undefined => LAYERS.flat().find((folder) => isInside(path, folder));
const rowOf = (folder: string): number => LAYERS.findIndex((row) => row.includes(folder));

function layerProblems(file: string, imports: string[]): string[] {
  if (isInside(file, "examples")) {
    return imports
      .filter(isPackaged)
      .map((path) => `${file} imports ${path}. Examples use only the public API.`);
  }
  if (!isPackaged(file)) return [];
  const own = folderOf(file);
  if (!own) return [`${file} is in no layer. Add its folder to the table in scripts/check-layers.ts.`];
  return imports
    .filter((path) => {
      const other = folderOf(path);
      return other !== own && !(other && rowOf(other) < rowOf(own));
    })
    .map((path) => `${file} imports ${path}, which is not in a row above ${own} in scripts/check-layers.ts.`);
}

function cycleProblems(graph: Map<string, string[]>): string[] {
  const problems: string[] = [];
  const seen = new Set<string>();
  const visit = (file: string, trail: string[]): void => {
    if (trail.includes(file)) {
      problems.push(`Import cycle: ${[...trail.slice(trail.indexOf(file)), file].join(" -> ")}`);
    } else if (!seen.has(file)) {
      seen.add(file);
      for (const next of new Set(graph.get(file))) visit(next, [...trail, file]);
    }
  };
  for (const file of graph.keys()) visit(file, []);
  return problems;
}

const files = globSync(SOURCES, { exclude: ["**/node_modules"] }).map((file) => file.replaceAll(sep, "/"));
const graph = new Map(files.sort().map((file) => [file, importsOf(file)]));
const problems = [
  ...[...graph].flatMap(([file, imports]) => layerProblems(file, imports)),
  ...cycleProblems(graph),
];
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
