import { defineConfig } from "vitest/config";

export default defineConfig({
  ssr: { resolve: { conditions: ["caseboard-source"] } },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    // These only end a test that hangs. A busy machine can make a sound test several times slower.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 40_000, interval: 20 } },
    maxWorkers: 2,
  },
});
