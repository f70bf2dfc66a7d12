import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { openTestHub, testCaller } from "../support/hub.ts";
import { ledgerHome } from "../support/workflow.ts";

function shop(entry?: object) {
  const home = ledgerHome({}, entry);
  const { data } = openTestHub(home.scratch);
  /** Does the job by hand, in a session of its own. */
  async function refund(email: string, more: object = {}) {
    const call = async (tool: string, args: object) =>
      JSON.parse((await data(`l__${tool}`, args, testCaller({ session: email }))).content[0].text);
    const { customer } = await call("find_customer", { email });
    const [order] = (await call("list_orders", { customer_id: customer.id, limit: 1 })).orders;
    await call("refund", { order: order.id, note: `Order ${order.id} {{x}} for ${email}`, ...more });
  }
  return { ...home, data, refund };
}

test("three sessions that repeat a chain give a workflow that works on a fourth value", async () => {
  const { scratch, data, refund, ran } = shop();
  for (const name of ["ann", "bo", "cy"]) await refund(`${name}@example.com`);
  const { sequences } = await data("neural_patterns", { action: "analyze" });
  const sequence = sequences.find(({ tools }) => tools.length === 3);
  const saved = await data("workflow_save", { name: "refund", from_sequence: sequence.id });
  expect(saved.inputs).toEqual({
    email: { type: "string", description: "The email for l__find_customer." },
    limit: { description: expect.any(String), type: "number", default: 1 },
  });
  expect((await callFromCli(scratch, "workflow__refund", { email: "di@example.com" })).status).toBe("completed");
  await refund("di@example.com");
  expect([ran().length, new Set(ran()).size, ran()[3]]).toEqual([5, 4, ran()[4]]);
});

test("one session gives a workflow, whose clipped and redacted values are required inputs", async () => {
  const { data, refund, ran } = shop();
  await refund("ann@example.com", { letter: "long ".repeat(1000), password: "opensesame" });
  const saved = await data("workflow_save", { name: "refund", from_session: "ann@example.com" });
  expect(saved.inputs).toMatchObject({ email: { default: "ann@example.com" } });
  expect([saved.inputs.letter, saved.inputs.password]).toEqual(Array(2).fill({ description: expect.any(String) }));
  expect(saved.steps[1].args).toEqual({ customer_id: "{{find_customer.customer.id}}", limit: "{{inputs.limit}}" });
  await data("workflow__refund", { email: "bo@example.com", letter: "short", password: "other" });
  const [first, second] = ran().map((line) => JSON.parse(line));
  expect(second.order).not.toBe(first.order);
  expect(second).toMatchObject({ letter: "short", password: "other" });
});

test("a definition that holds a secret, or takes a built-in's name, is not saved", async () => {
  const { data } = shop();
  const steps = [{ tool: "l__read", args: { tag: `ghp_${"A1b2".repeat(9)}` } }];
  expect((await data("workflow_save", { name: "leak", steps })).error.message).toContain("secret");
  const save = (args: object, inputs?: object) =>
    data("workflow_save", { name: "w", inputs, steps: [{ tool: "l__read", args }] });
  expect((await save({ password: "hunter two" })).error.message).toContain("secret");
  expect((await save({}, { password: { default: "hunter two" } })).error.message).toContain("secret");
  expect((await save({ url: "/items?token={{inputs.token}}", token: "{{'USDC'}}" }, { token: "string" })).tool).toBe(
    "workflow__w",
  );
  const builtIn = { name: "service_health_recovery", steps: [{ tool: "l__read" }] };
  expect((await data("workflow_save", builtIn)).error.type).toBe("conflict");
});
