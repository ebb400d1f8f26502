import { defineConfig } from "vitest/config";
import "./scripts/scratch.ts";

export default defineConfig({
  ssr: { resolve: { conditions: ["caseboard-source"] } },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    // These only end a test that hangs. A busy machine can make a sound test several times slower.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 40_000, interval: 20 } },
    // The files share their imports, and a third worker uses the time in which the others wait.
    isolate: false,
    maxWorkers: 3,
  },
});
