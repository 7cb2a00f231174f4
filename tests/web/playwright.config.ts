import { defineConfig } from "@playwright/test";

// No test waits for these. They are for a machine that is busy with other tests.
const patience = 60_000;

export default defineConfig({
  timeout: 3 * patience,
  expect: { timeout: patience },
  workers: 2,
  fullyParallel: true,
  forbidOnly: true,
  reporter: "list",
  // CTest runs both projects at once, and each run empties its folder first.
  projects: [
    { name: "server", testDir: "server", outputDir: `${process.env.BUILD}/web-tests/server` },
    { name: "chromium", testDir: "page", outputDir: `${process.env.BUILD}/web-tests/page` },
  ],
  use: {
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
});
