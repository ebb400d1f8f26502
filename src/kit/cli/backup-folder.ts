// A backup on disk: a manifest, and one file for each version of each object and each stored file.
//
// A run adds files beside the old ones, swaps the manifest, and only then deletes what that does not name. So a run that
// is cut off leaves the last backup whole, and one that ends leaves nothing of what was erased or redacted.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { appendFile, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Part } from "../../services/backup.ts";

const MANIFEST = "caseboard-backup.json";
const FORMAT = 1;

export interface Manifest {
  deskId: string;
  /** When the newest run that finished began. It is absent until one has. */
  at?: number;
  objects: Part[];
  files: Part[];
}

export class BackupFolder {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  async manifest(): Promise<Manifest | undefined> {
    if (!existsSync(join(this.#path, MANIFEST))) return undefined;
    const manifest = JSON.parse(await readFile(join(this.#path, MANIFEST), "utf8"));
    if (manifest.format !== FORMAT)
      throw new Error(`${this.#path} was written by a later release of Caseboard.`);
    return manifest;
  }

  /** A run deletes files, so it takes only an empty folder or this desk's own. */
  async claimFor(deskId: string): Promise<void> {
    const manifest = await this.manifest();
    if (manifest && manifest.deskId !== deskId)
      throw new Error(`${this.#path} holds the backup of another deployment. Choose a new folder.`);
    await mkdir(this.#path, { recursive: true, mode: 0o700 });
    if (!manifest && (await readdir(this.#path)).some((name) => !name.startsWith(".")))
      throw new Error(`${this.#path} is not empty, and holds no backup. Choose a new folder.`);
    if (!manifest) {
      // The folder may lie in a project, where `git add .` would otherwise take every customer's words.
      await appendFile(join(this.#path, ".gitignore"), "\n*\n");
      await this.#saveManifest({ deskId, objects: [], files: [] });
    }
    await mkdir(join(this.#path, "parts"), { recursive: true });
  }

  pathOf({ name, version }: Part): string {
    return join(this.#path, "parts", createHash("sha256").update(`${name} ${version}`).digest("hex"));
  }

  refuseIfIncomplete({ objects, files }: Manifest): void {
    const lost = [...objects, ...files].find((part) => !existsSync(this.pathOf(part)));
    if (lost) throw new Error(`The backup lacks ${this.pathOf(lost)}, which holds ${lost.name}.`);
  }

  async finish(manifest: Manifest): Promise<void> {
    this.refuseIfIncomplete(manifest);
    await this.#saveManifest(manifest);
    const named = new Set([...manifest.objects, ...manifest.files].map((part) => this.pathOf(part)));
    for (const name of await readdir(join(this.#path, "parts"))) {
      const path = join(this.#path, "parts", name);
      if (!named.has(path)) await rm(path);
    }
  }

  #saveManifest(manifest: Manifest): Promise<void> {
    return saveWhole(join(this.#path, MANIFEST), JSON.stringify({ format: FORMAT, ...manifest }));
  }
}

/** The file has its name only once all of it is on disk. */
export async function saveWhole(path: string, content: Parameters<typeof writeFile>[1]): Promise<void> {
  await writeFile(`${path}.new`, content, { mode: 0o600, flush: true });
  await rename(`${path}.new`, path);
}
