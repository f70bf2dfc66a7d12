import { expect, test } from "vitest";
import { estimateTokens } from "../../src/db/text-index/passage.ts";
import { testCaller } from "../support/hub.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { openMemory } from "../support/memory.ts";
import { startOpenAi } from "../support/openai-stand-in.ts";

const ASKED = {
  "which db": "Orders live in MariaDB",
  k8s: "The Kubernetes upgrade is due",
  "pasenger manifset": "Print the passenger manifest",
  reconc: "Reconciliation happens at dusk",
  "the QWZ": "Quarterly window zeroing is manual",
  tidetable: "The tide table hangs by the door",
  "10.2.1.7": "The mast answers at 10.2.1.7",
  "10.1.2.7": "The pier answers at 10.1.2.7",
  "3.14.2": "Never install v3.14.2",
  PCBs: "Each PCB is washed",
  SDK: "Both SDKs are pinned",
  ZX90417: "The permit is ZX-904-17",
  مكتبة: "اجتمعنا في المكتبة",
  בספרייה: "הספרייה סגורה היום",
};
const NOTES = Object.values(ASKED);

test("a note is found by a kind, a short form, a slip, an identifier or a word with another article", async () => {
  const { saveAll, recall } = openMemory();
  await saveAll([...NOTES, "Version 2.14.3 is fine"]);
  for (const [query, note] of Object.entries(ASKED)) expect((await recall(query))[0], query).toBe(note);
});

test("a slip is mended in a scope that is too large to read whole, and never from another scope", async () => {
  const { saveAll, save, recall } = openMemory();
  const filler = Array.from({ length: 200 }, (_, word) => `w${word}`).join(" ");
  await saveAll(["Print the passenger manifest", ...Array.from({ length: 160 }, (_, index) => `${index} ${filler}`)]);
  await save("The harbourmaster is away", { scope: "case" });
  expect(await recall("manifset")).toEqual(["Print the passenger manifest"]);
  expect(await recall("harbormaster")).toEqual([]);
});

test("the caller's other words find a note, and count for less than the query's", async () => {
  const { saveAll, recall } = openMemory();
  await saveAll(["The zorbel is oiled", "The quanner is oiled", ...NOTES]);
  expect(await recall("flimjam", { also: ["quanner"] })).toEqual(["The quanner is oiled"]);
  expect(await recall("zorbel", { also: "quanner, nothing" })).toEqual(["The zorbel is oiled", "The quanner is oiled"]);
});

test("a weak reply says so, and gives the other notes or else their topics within its budget", async () => {
  const { saveAll, save, data } = openMemory();
  await saveAll(NOTES);
  await save("A decision", { kind: "decision" });
  await save("Not of this scope", { scope: "case" });
  const ask = (more = {}) => data("memory_recall", { query: "giraffe", kind: "note", ...more });
  const whole = await ask();
  expect(whole).toMatchObject({ memories: [], weak: true });
  expect(whole.other_notes.map(({ content }) => content).sort()).toEqual(NOTES.toSorted());
  const short = await ask({ max_tokens: 80 });
  expect(short).toEqual({ memories: [], weak: true, topics: expect.arrayContaining(["MariaDB"]) });
  expect(estimateTokens(JSON.stringify(short))).toBeLessThanOrEqual(80);
  expect(await ask({ query: "10.7.1.2" })).toHaveProperty("weak");
  expect(await ask({ query: "10.1.2.7" })).not.toHaveProperty("weak");
  expect(Object.keys(await ask({ query: "passenger manifest" }))).toEqual(["memories"]);
});

test("a session's summary is neither an answer in other words nor one of the other notes", async () => {
  const { save, recall, data } = openMemory();
  for (let index = 0; index < 10; index++) await save(`Entry ${index}`);
  expect(await recall("session summary")).toHaveLength(1);
  for (const query of ["which email provider", "authentication", "giraffe"]) {
    const { weak, other_notes } = await data("memory_recall", { query });
    expect([weak, other_notes?.length], query).toEqual([true, 10]);
  }
});

test("a half match is weak when it has none of the caller's many other words, and not when it has some", async () => {
  const { saveAll, data } = openMemory();
  await saveAll(["The zorbel is oiled and greased", ...NOTES]);
  const guesses = Array.from({ length: 10 }, (_, index) => `guess${index}`);
  const ask = async (also) => (await data("memory_recall", { query: "zorbel quanner", also })).weak;
  expect([await ask([]), await ask(guesses), await ask([...guesses, "oil", "grease"])]).toEqual([
    undefined,
    true,
    undefined,
  ]);
});

test("a correction ranks above what it corrects, and saving it names that note to one who may recall", async () => {
  const { saveAll, save, recall, data } = openMemory();
  await saveAll(NOTES);
  const old = "Ferry tickets are printed by Zorbel";
  const id = await save(old);
  const content = "Switched from Zorbel to Quanner";
  expect((await data("memory_persist", { content })).may_replace).toEqual([{ id, content: old }]);
  expect((await recall("who prints ferry tickets")).slice(0, 2)).toEqual([content, old]);
  expect(await data("memory_persist", { content: "The canteen now opens at six" })).not.toHaveProperty("may_replace");
  const saveOnly = testCaller({ tools: ["memory_persist"] });
  expect(await data("memory_persist", { content: "Dropped Zorbel" }, saveOnly)).toEqual({
    id: expect.any(String),
    created: 1,
  });
});

test("an embedding server that is loading its model is left to finish, and is used once it has", async () => {
  const server = await startOpenAi();
  const clock = new ManualClock();
  const { data, save, host } = openMemory({ llm: { url: server.url, embeddingModel: "small" } }, { clock });
  await save("Water the ferns");
  await expect.poll(() => host.db.all("SELECT 1 FROM memory_embeddings"), { timeout: 30_000 }).toHaveLength(1);
  const held = [];
  server.intercept = (_request, response) => held.push(response) > 0;
  const recall = () => data("memory_recall", { query: "ferns" });
  const first = recall();
  await expect.poll(() => held, { timeout: 30_000 }).toHaveLength(1);
  await clock.advance(4000);
  for (const reply of [await first, await recall()])
    expect(reply).toMatchObject({
      memories: [{ content: "Water the ferns" }],
      warning: expect.stringContaining("loading"),
    });
  expect(held.map(({ closed }) => closed)).toEqual([false]);
  server.intercept = undefined;
  held[0].end();
  await expect.poll(recall, { timeout: 30_000 }).not.toHaveProperty("warning");
});
