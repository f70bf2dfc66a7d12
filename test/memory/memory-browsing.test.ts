import { expect, test } from "vitest";
import { openTestHub, testCaller } from "../support/hub.ts";
import { Scratch } from "../support/scratch.ts";

const person = testCaller({ person: true, access: "admin" });

test("a search is paged, and a person's * covers every scope", async () => {
  const { data } = openTestHub(new Scratch());
  const items = Array.from({ length: 37 }, (_, n) => ({
    content: `Invoice ${n} is paid`,
    scope: n % 2 ? "tax" : "global",
  }));
  const { ids } = await data("memory_persist", { items });
  await data("memory_persist", { content: "Invoice of another" }, testCaller({ user: "ana" }));
  const first = await data("memory_list", { query: "invoice", scope: "*", limit: 30 }, person);
  const second = await data(
    "memory_list",
    { query: "invoice", scope: "*", limit: 30, offset: first.next_offset },
    person,
  );
  expect([...first.memories, ...second.memories].map(({ id }) => id).sort()).toEqual(ids.sort());
  expect(second.next_offset).toBeNull();
  expect((await data("memory_recall", { query: "invoice", scope: "*" })).memories).toEqual([]);
});

test("a memory saved to a project from outside it is found there, and by a caller with no project", async () => {
  const { data } = openTestHub(new Scratch());
  const inShop = testCaller({ project: { id: "/work/shop" }, connection: "shop" });
  await data("memory_recall", { query: "anything" }, inShop);
  const { projects } = await data("memory_list", {}, person);
  expect(projects).toEqual(["/work/shop"]);
  const { id } = await data("memory_persist", { content: "Prices are in cents", scope: projects[0] }, person);
  for (const caller of [inShop, person])
    expect((await data("memory_recall", { query: "cents" }, caller)).memories[0].id).toBe(id);
});

test("an edit keeps the other fields, and is refused once the memory has changed", async () => {
  const { data } = openTestHub(new Scratch());
  const fields = { kind: "fact", key: "day", tags: ["release"], author: "Docs", entities: ["shop"] };
  const { id } = await data("memory_persist", { content: "Monday", ...fields });
  expect(await data("memory_edit", { id, content: "Monday" }, person)).toEqual({ id, changed: false });
  const edited = await data("memory_edit", { id, content: "Tuesday" }, person);
  expect((await data("memory_edit", { id, content: "Friday" }, person)).error.type).toBe("conflict");
  expect((await data("memory_get", { id })).versions).toMatchObject([
    { id },
    { id: edited.id, content: "Tuesday", ...fields },
  ]);
});
