import { expect, test } from "vitest";
import { notesServer } from "../support/dashboard.ts";
import { openTestHub, testCaller } from "../support/hub.ts";
import { Scratch } from "../support/scratch.ts";

const person = testCaller({ person: true, access: "admin" });
const statuses = ({ steps }) => steps.map(({ status }) => status);

test("one of two failed steps is skipped, and a step that needed it says why it is skipped too", async () => {
  const { data } = openTestHub(new Scratch());
  const steps = [
    { tool: "memory_get", args: { id: "mem_a" }, output: "a", needs: [] },
    { tool: "memory_get", args: { id: "mem_b" }, output: "b", needs: [] },
    { tool: "memory_persist", args: { content: "{{a.content}}" } },
    { tool: "memory_persist", args: { content: "Never" }, condition: "1 == 2" },
  ];
  const { run } = await data("workflow_run", { steps });
  const skip = (step: number) => data("workflow_control", { run, action: "skip", step });
  expect((await skip(3)).error.type).toBe("conflict");
  expect(statuses(await skip(1))).toEqual(["skipped", "failed", "pending", "pending"]);
  const done = await skip(2);
  expect(done.status).toBe("completed");
  expect(done.steps.map(({ reason }) => reason)).toEqual([
    "It was skipped on request.",
    "It was skipped on request.",
    "It needs the result of step 1, which was skipped.",
    "Its condition did not hold.",
  ]);
});

test("skipping one of two waiting steps withdraws only its request", async () => {
  const { data } = openTestHub(new Scratch({ policy: { memory_persist: "ask" } }));
  const steps = ["one", "two"].map((content) => ({ tool: "memory_persist", args: { content }, needs: [] }));
  const { run } = await data("workflow_run", { steps });
  expect(statuses(await data("workflow_control", { run, action: "skip", step: 2 }))).toEqual(["waiting", "skipped"]);
  const { approvals } = await data("approval_list", {}, person);
  expect(approvals).toMatchObject([{ detail: { arguments: { content: "one" } } }]);
  expect((await data("workflow_runs", {}, person)).runs).toMatchObject([{ run, approvals: [approvals[0].id] }]);
});

test("inputs that share a field's name are named after their steps, and a run shows what it was given", async () => {
  const scratch = new Scratch();
  scratch.configure({ mcpServers: { notes: notesServer(scratch) } });
  const { data } = openTestHub(scratch);
  await data("notes__read", { title: "Groceries", count: 3 });
  await data("notes__write", { title: "Dinner" });
  const { inputs, steps } = await data("workflow_save", { name: "plan", from_session: "current" });
  expect(Object.keys(inputs)).toEqual(["read_title", "count", "write_title"]);
  expect(steps[1].args).toEqual({ title: "{{inputs.write_title}}" });
  const { run } = await data("workflow__plan", { write_title: "Lunch" });
  expect((await data("workflow_get", { run }, person)).given).toEqual({
    read_title: "Groceries",
    count: 3,
    write_title: "Lunch",
  });
});

test("renaming inputs rewrites every read of them and no other text, and a stale edit is refused", async () => {
  const { data } = openTestHub(new Scratch());
  const steps = (one: string, other: string) => [
    {
      tool: "memory_persist",
      args: { content: `inputs.a is {{inputs.${one} + "inputs.a"}}, {{inputs.ab}}` },
      condition: `inputs.${other} != 'inputs.b' && '{{inputs.${one}}}' != ''`,
      onError: [{ tool: "memory_recall", args: { query: `{{inputs.${other}}}` }, condition: `inputs.${one}` }],
    },
  ];
  const definition = { name: "note", inputs: { a: "string", b: "string", ab: "string" }, steps: steps("a", "b") };
  await data("workflow_save", { ...definition, replaces: "nothing" });
  const { version } = await data("workflow_get", { name: "note" }, person);
  const save = (more: object) => data("workflow_save", { ...definition, replaces: version, ...more });
  expect((await save({ replaces: "nothing" })).error).toMatchObject({ type: "conflict", field: "name" });
  expect((await save({ rename_inputs: { a: "ab" } })).error.message).toBe('Two inputs would be named "ab".');
  expect((await save({ rename_inputs: { a: "b", b: "a" } })).steps).toEqual(steps("b", "a"));
  expect((await save({})).error.type).toBe("conflict");
});
