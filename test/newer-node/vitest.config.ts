import { defineConfig } from "vitest/config";
import main from "../../vitest.config.ts";

/** A project's set-up runs once, and only when one of its tests is chosen. */
const project = (name: string, folder: string, setUp: string) => ({
  test: {
    ...main.test,
    name,
    include: [`${folder}/*.test.ts`],
    exclude: ["**/node_modules/**"],
    maxWorkers: 2,
    globalSetup: ["test/support/bundle-workbench.ts", `test/newer-node/support/${setUp}`],
  },
});

// These run on the project's own Node, which its SQLite module was built for, and start Node 24 where they need it.
export default defineConfig({
  test: {
    projects: [
      project("checkout", "test/newer-node", "bundle-worker.ts"),
      project("tarball", "test/newer-node/tarball", "install-tarball.ts"),
    ],
  },
});
