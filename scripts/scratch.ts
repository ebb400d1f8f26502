// workerd waits for the disk at each commit, which takes much of a test's time. Importing this file moves the temporary
// folder into memory where the machine has room, for this process and those that it starts.
import { existsSync, statfsSync } from "node:fs";

const MEMORY = "/dev/shm";
const NEEDED_BYTES = 8e9;

if (!process.env.TMPDIR && existsSync(MEMORY)) {
  const { bavail, bsize } = statfsSync(MEMORY);
  if (bavail * bsize > NEEDED_BYTES) process.env.TMPDIR = MEMORY;
}
