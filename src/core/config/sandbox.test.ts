import { expect, test } from "vitest";
import { allowsDestination, destinationOf } from "./sandbox.ts";

test.each([
  ["api.example.com", "API.example.com.", 443, true],
  ["api.example.com", "api.example.com", 22, false],
  ["api.example.com:22", "api.example.com", 22, true],
  ["api.example.com:22", "api.example.com", 443, false],
  ["*.example.com", "a.b.example.com", 80, true],
  ["*.example.com", "example.com", 443, false],
  ["*.example.com", "badexample.com", 443, false],
  ["*", "example.org", 443, true],
  ["*", "localhost", 80, false],
  ["*", "192.0.2.1", 80, false],
  ["*", "2001:db8::1", 443, false],
  ["[::1]:8080", "::1", 8080, true],
  ["[::1]", "::1", 443, true],
])("the rule %s for %s on port %d is %s", (rule, host, port, allowed) => {
  expect(allowsDestination([rule], destinationOf(host, port) as string, port)).toBe(allowed);
});

test("only a plain host can become a rule", () => {
  for (const host of ["*", "*.com", "a b", "", "a.example/x"]) expect(destinationOf(host, 443)).toBeUndefined();
  expect(destinationOf("a.example", Number.NaN)).toBeUndefined();
});
