import { isFields } from "../../core/json.ts";
import { messageOf } from "../../core/text.ts";

const DEPENDENCY_KINDS = [
  "dependencies",
  "devDependencies",
  "optionalDependencies",
  "peerDependencies",
] as const;
const SECTIONS = [...DEPENDENCY_KINDS, "scripts", "engines", "allowScripts", "caseboard"] as const;

/** `npm init` writes this placeholder, so replacing it loses nothing of the user's. */
const NO_TEST = 'echo "Error: no test specified" && exit 1';

/** A package.json. */
export type Manifest = Partial<Record<(typeof SECTIONS)[number], Record<string, unknown>>> &
  Record<string, unknown>;

export interface Merged {
  manifest: Manifest;
  added: string[];
  /** The keys that already held another value and were left alone, each with the value that Caseboard wanted. */
  kept: { key: string; wanted: unknown }[];
}

export function parseManifest(text: string): Manifest {
  try {
    const manifest: unknown = JSON.parse(text.trim() || "{}");
    if (!isFields(manifest)) throw new Error("Expected an object");
    const odd = SECTIONS.find((section) => section in manifest && !isFields(manifest[section]));
    if (odd) throw new Error(`${odd}: Expected an object`);
    return manifest;
  } catch (error) {
    throw new Error(`package.json: ${messageOf(error)}`);
  }
}

/** Prints a package.json with the indentation and line endings of the file that it replaces. */
export function printManifest(manifest: Manifest, like: string): string {
  const text = `${JSON.stringify(manifest, null, like.match(/^[ \t]+(?=")/m)?.[0] ?? 2)}\n`;
  return like.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

/** A package that is already listed under any kind of dependency is not added again. */
export function specIn(manifest: Manifest, name: string): string | undefined {
  return DEPENDENCY_KINDS.map((kind) => manifest[kind]?.[name]).find((spec) => typeof spec === "string");
}

/** Adds what `theirs` lacks, and changes nothing that it has. */
export function mergeManifest(theirs: Manifest, wanted: Manifest): Merged {
  const merged: Merged = { manifest: structuredClone(theirs), added: [], kept: [] };
  function offer(key: string, present: unknown, value: unknown, add: () => void): void {
    if (present === undefined || present === NO_TEST) {
      add();
      merged.added.push(key);
    } else if (JSON.stringify(present) !== JSON.stringify(value)) merged.kept.push({ key, wanted: value });
  }
  const { manifest } = merged;
  for (const [section, value] of Object.entries(wanted)) {
    if (!isFields(value)) {
      if (!(section in theirs))
        offer(section, undefined, value, () => Object.assign(manifest, { [section]: value }));
      continue;
    }
    for (const [name, entry] of Object.entries(value)) {
      const entries = (manifest[section] ?? {}) as Record<string, unknown>;
      const present = /dependencies$/i.test(section) ? specIn(theirs, name) : entries[name];
      offer(`${section}.${name}`, present, entry, () => {
        manifest[section] = { ...entries, [name]: entry };
      });
    }
  }
  // npm's own first package.json has only dependencies, and a name belongs at the top.
  if (!("name" in theirs)) merged.manifest = { name: manifest.name, ...manifest };
  return merged;
}
