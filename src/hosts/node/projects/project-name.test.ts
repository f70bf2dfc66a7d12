import { expect, test } from "vitest";
import { remoteName } from "./project-name.ts";

test.each([
  "git@example.com:acme/shop.git",
  "example.com:acme/shop",
  "ssh://git@example.com:2222/acme/shop.git",
  "https://example.com/Acme/Shop/",
  "https://user:secret@example.com/acme/shop.git",
  "https://user:se/cr@et@example.com/acme/shop.git",
  "https://example.com/acme/shop.git?token=secret",
])("%s is example.com/acme/shop", (remote) => expect(remoteName(remote)).toBe("example.com/acme/shop"));

test.each(["/srv/shop.git", "../shop", "C:\\code\\shop", "file:///srv/shop.git"])("%s names no host", (remote) =>
  expect(remoteName(remote)).toBeUndefined(),
);
