import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { unicodeIn } from "../../case/files/text.ts";
import { messageOf } from "../../core/text.ts";

/** The named files, and the JSON files in the named folders and their subfolders. */
export function jsonFilesIn(paths: string[]): string[] {
  return paths.flatMap((path) => {
    if (!existsSync(path)) throw new Error(`There is no ${path}.`);
    if (!statSync(path).isDirectory()) return [path];
    const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) =>
      /(^|[\\/])[^.\\/][^\\/]*\.json$/i.test(name),
    );
    if (names.length === 0) throw new Error(`${path} holds no .json file.`);
    return names.sort().map((name) => join(path, name));
  });
}

export function readJson(path: string): unknown {
  const text = unicodeIn(readFileSync(path));
  if (text === undefined) throw new Error(`${path} is not text in UTF-8. Save it as UTF-8.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${path} is not JSON: ${messageOf(error)}`);
  }
}
