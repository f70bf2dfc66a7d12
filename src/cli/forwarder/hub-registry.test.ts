import * as fs from "node:fs";
import { expect, test, vi } from "vitest";
import { Scratch } from "../../../test/support/scratch.ts";
import { locateHome, prepareHome } from "../../hosts/node/home.ts";
import { HubRegistry } from "./hub-registry.ts";

vi.mock("node:fs", async (original) => {
  const real = await original<typeof fs>();
  return { ...real, readFileSync: vi.fn(real.readFileSync) };
});

test("a registration that is replaced between the listing and the reading gives its successor", () => {
  const home = locateHome(new Scratch().env);
  prepareHome(home);
  const registry = new HubRegistry(home);
  registry.claim(undefined);
  const first = registry.newest();
  vi.mocked(fs.readFileSync).mockImplementationOnce((...args) => {
    registry.claim(first);
    return fs.readFileSync(...args);
  });
  expect(registry.newest()).toMatchObject({ generation: 2, pid: process.pid });
});
