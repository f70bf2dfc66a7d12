import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { followGuide } from "../support/guide.ts";

followGuide("case", async (reader) => {
  await reader.run("case_create");
  await reader.run("evidence_ingest");
  await reader.run("evidence_search");
  await reader.run("case_payments");
  await reader.run("case_timeline");
  await reader.run("--date-order");
  const [, zip, head] = /path: (\S+).*head: (\w+)/s.exec(await reader.run("case_export")) ?? [];

  reader.standIn("ZIP", zip);
  expect(await reader.run("verify.mjs")).toContain(head);
  const record = join(reader.project, "record");
  expect(readFileSync(join(record, "report.html"), "utf8")).toMatch(/We inspected.*Received 650.00 USD.*I reported/s);
  expect(existsSync(join(record, "originals/lease.txt"))).toBe(true);
  expect(existsSync(join(record, "originals/statement.csv"))).toBe(false);
});
