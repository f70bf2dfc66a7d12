import { join } from "node:path";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { openTestHub } from "../support/hub.ts";
import { ROOT, Scratch } from "../support/scratch.ts";

test("complete_case_creation mints, opens, ingests and logs, with or without files", async () => {
  const scratch = new Scratch({ files: { allow: [join(ROOT, "examples")] } });
  const { data } = openTestHub(scratch);
  const run = async (more: object) => {
    const inputs = { title: "Deposit", case_type: "litigation", ...more };
    const { status, outputs } = await data("workflow_run", { name: "complete_case_creation", inputs });
    expect(status).toBe("completed");
    return callFromCli(scratch, "case_get", { case_id: outputs.case.id });
  };
  expect((await run({})).counts.evidence).toBe(0);
  const made = await run({ parties: ["Example Tenant"], files: [join(ROOT, "examples/sample-case")] });
  expect(made).toMatchObject({ parties: [{ name: "Example Tenant" }], counts: { evidence: 5 } });
  const { entries } = await data("chronicle_query", { entity_id: made.id });
  expect(entries.map(({ event_type }) => event_type)).toEqual(["case.set_up", "case.created", "identity.minted"]);
});
