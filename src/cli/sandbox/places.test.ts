import { join } from "node:path";
import { expect, test } from "vitest";
import { ConfigDrafts } from "../clients/documents/config-drafts.ts";
import { CLIENTS } from "../clients/index.ts";
import { CLIENT_SETTINGS, privatePlaces } from "./places.ts";
import { isInAny } from "./rules.ts";

test.each(CLIENTS)("a sandbox hides or guards every list of servers that $id has", (client) => {
  const [userHome, project] = ["/nowhere/user", "/nowhere/shop"];
  const place = { env: {}, platform: process.platform, userHome, project, drafts: new ConfigDrafts() };
  const covered = [...privatePlaces({}, userHome), ...CLIENT_SETTINGS.map((path) => join(project, path))];
  const files = client.lists(place).map(({ file }) => file);
  expect(files.length).toBeGreaterThan(0);
  expect(files.filter((file) => file.startsWith("/nowhere") && !isInAny(file, covered))).toEqual([]);
});
