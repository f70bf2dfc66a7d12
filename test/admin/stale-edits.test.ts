import { expect, test } from "vitest";
import { PERSON } from "../support/examples.ts";
import { openTestHub } from "../support/hub.ts";
import { Scratch } from "../support/scratch.ts";

async function hubWithCase() {
  const { data } = openTestHub(new Scratch());
  const onCase = (tool: string, args = {}) => data(tool, { case_id: "A-1", ...args }, PERSON);
  await onCase("case_create", { title: "First", case_type: "general" });
  return onCase;
}

const CONFLICT = { error: { type: "conflict", message: expect.stringContaining("changed elsewhere") } };

test("a group is edited only at its present version, and a new one needs a free name", async () => {
  const { data } = openTestHub(new Scratch());
  const set = (args: object) => data("group_set", { name: "support", ...args }, PERSON);
  const { version } = await set({ tools: ["a__*"], version: "nothing" });
  expect((await set({ name: "Support", version: "nothing" })).error).toMatchObject({ type: "conflict", field: "name" });
  expect((await set({ tools: ["b__*"], version })).tools).toEqual(["b__*"]);
  expect(await set({ tools: ["c__*"], version })).toMatchObject(CONFLICT);
  expect((await set({})).tools).toEqual(["b__*"]);
});

test.each([{ description: "Theirs" }, { add_parties: ["Oak Clinic"] }])(
  "a case edited after %j is a conflict",
  async (theirs) => {
    const onCase = await hubWithCase();
    const { version } = await onCase("case_get");
    await onCase("case_update", { note: "A note holds up nothing." });
    expect((await onCase("case_update", { ...theirs, version })).changed).toHaveLength(1);
    expect(await onCase("case_update", { title: "Mine", parties: [], version })).toMatchObject(CONFLICT);
    expect((await onCase("case_get")).title).toBe("First");
  },
);

test("of two edits of a note that began together, one is saved", async () => {
  const onCase = await hubWithCase();
  await onCase("case_update", { note: "Draft" });
  const [{ id, version }] = (await onCase("case_get")).notes;
  const replies = await Promise.all(
    ["Ana's", "Ben's"].map((note) => onCase("case_update", { note, note_id: id, version })),
  );
  expect(replies).toMatchObject([{ changed: ["notes"] }, CONFLICT]);
  expect((await onCase("case_get")).notes).toMatchObject([{ id, text: "Ana's" }]);
});

test("an event is corrected only at its present version, which hiding it does not change", async () => {
  const onCase = await hubWithCase();
  await onCase("evidence_ingest", { filename: "letter.txt", content: btoa("The keys were returned on 3 March 2024.") });
  const event = async () => (await onCase("case_timeline", { types: ["document"] })).events[0];
  const { id, version: none } = await event();
  expect(none).toBeUndefined();
  const correct = (text: string, version: string) => onCase("case_event", { id, event: text, version });
  expect((await correct("Theirs", "nothing")).change).toBe("corrected");
  expect(await correct("Mine", "nothing")).toMatchObject(CONFLICT);
  const { version } = await event();
  await onCase("case_event", { id, hidden: true });
  expect((await correct("Mine", version)).change).toBe("corrected");
  expect(await correct("Later", version)).toMatchObject(CONFLICT);
});

test("a sandbox's lists do not replace those that were saved meanwhile", async () => {
  const { data } = openTestHub(new Scratch({ mcpServers: { files: { command: "none", sandbox: true } } }));
  const listed = async () => (await data("sandbox_list", {}, PERSON)).servers[0];
  const { version } = await listed();
  const save = (host: string) =>
    data("sandbox_set", { name: "files", replace: true, network: [host], version }, PERSON);
  await save("a.example");
  expect(await save("b.example")).toMatchObject(CONFLICT);
  expect((await listed()).rules.network).toEqual(["a.example"]);
});
