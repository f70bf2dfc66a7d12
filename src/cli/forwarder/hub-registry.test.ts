import { expect, test, vi } from "vitest";
import { Scratch } from "../../../test/support/scratch.ts";
import { locateHome, prepareHome } from "../../hosts/node/home.ts";
import { HubRegistry } from "./hub-registry.ts";

test("a registration that is replaced between the listing and the reading gives its successor", () => {
  const home = locateHome(new Scratch().env);
  prepareHome(home);
  const [reader, successor] = [new HubRegistry(home), new HubRegistry(home)];
  reader.claim(undefined);
  vi.spyOn(reader, "fileOf").mockImplementationOnce((generation) => {
    successor.claim(successor.newest());
    return successor.fileOf(generation);
  });
  expect(reader.newest()).toMatchObject({ generation: 2, pid: process.pid });
});
