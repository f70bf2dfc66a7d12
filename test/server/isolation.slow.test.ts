import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { Scratch } from "../support/scratch.ts";
import { connectTo, readEvents, serve } from "../support/serve.ts";
import { textOf, workbench } from "../support/upstreams.ts";

const MARK = "quillwort";
/** Arguments that hold a user's own words. The mark is added to those of the first user. */
const WORDS = ["content", "description", "title", "name", "text", "operation", "purpose"];
/** The ids that Spine makes for a user's things. Shorter ones are hashes, which two users may both arrive at. */
const ID = /\b[a-z]{2,8}_[0-9a-z]{21}(?:_[0-9a-f]{24})?\b/g;

const idsIn = (value: unknown) => new Set(JSON.stringify(value).match(ID));

function marked(value: unknown, key = ""): unknown {
  if (typeof value === "string") return WORDS.includes(key) && value.includes(" ") ? `${value} ${MARK}` : value;
  if (Array.isArray(value)) return value.map((item) => marked(item, key));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, marked(item, name)]));
}

/** An example with the id in each argument that can hold one, one at a time, and then the argument alone. */
function withId({ inputSchema, examples }, id: string): object[] {
  const free = Object.entries(inputSchema.properties).flatMap(
    ([name, schema]: [string, { type?: string; enum?: unknown }]) =>
      schema.enum ? [] : schema.type === "string" ? { [name]: id } : schema.type === "array" ? { [name]: [id] } : [],
  );
  const variants = [...free, { in_session: id }].flatMap((one) => [{ ...examples[0], ...one }, one]);
  return [...new Map(variants.map((one) => [JSON.stringify(one), one])).values()];
}

async function twoUsers() {
  const scratch = new Scratch();
  const bench = await workbench(scratch);
  const mcpServers = { w: { ...bench.entry, shared: true, cache: { get: 60 } }, own: bench.entry };
  scratch.configure({
    mcpServers,
    policy: { own__grow: "ask", w__grow: "ask" },
    limits: { requestsPerMinute: 1_000_000 },
  });
  const served = await serve(scratch);
  // A member's sign-in may do all that their assistant's token may, and has the tools for people too.
  const signIn = async (name: string) => {
    const { code } = await callFromCli(scratch, "user_add", { name });
    return (await (await served.request("/api/sign-in", undefined, { body: { code } })).json()).token as string;
  };
  return { bench, ana: await signIn("ana"), ben: await signIn("ben"), ...served };
}

test("no tool, resource, prompt or event shows or changes what is another user's", { timeout: 600_000 }, async () => {
  const { url, ana, ben, request, data } = await twoUsers();
  const heard = {
    ana: readEvents(await request("/api/events", ana)),
    ben: readEvents(await request("/api/events", ben)),
  };
  const { tools: all } = await (await request("/api/tools", ana)).json();
  // A workflow's tool has no examples.
  const tools = all.filter(({ server }) => !server).map((tool) => ({ ...tool, examples: tool.examples ?? [{}] }));
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["memory_list", "audit_query", "secret_set"]));
  const [first, second] = [await connectTo(url, ana), await connectTo(url, ben)];

  // Destructive tools go first, so that what the others make is still there afterwards.
  const made: unknown[] = [];
  for (const { name, examples } of tools.toSorted(
    (a, b) => +!a.annotations.destructiveHint - +!b.annotations.destructiveHint,
  ))
    for (const example of examples) made.push(await data(ana, name, marked(example) as object));
  made.push(await data(ana, "token_create", { name: MARK }));
  made.push(await data(ana, "secret_set", { name: MARK, value: "example-9d1c7e42a6" }));
  const { approval } = (await data(ana, "own__grow", { name: MARK })).error;
  await data(ana, "approval_answer", { id: approval, decision: "always" });
  made.push(await data(ana, "w__grow", { name: MARK }), await data(ana, "grant_list"));
  await first.call("workflow_save", { name: MARK, description: MARK, steps: [{ tool: "session_list" }] });
  made.push(await first.call(`workflow__${MARK}`));
  expect((await data(ben, `workflow__${MARK}`)).error.type).toBe("not_found");
  made.push(await first.call("own__echo", { code: MARK.repeat(10_000) }));
  made.push(await (await request(`/api/uploads?filename=${MARK}`, ana, { body: MARK })).json());
  const hers = idsIn([made, heard.ana.events]);
  for (const inExample of idsIn(tools)) hers.delete(inExample);
  // Some of each kind, since there is one id for every call.
  const kinds = new Map<string, string[]>();
  for (const id of hers) kinds.set(id.split("_")[0], [...(kinds.get(id.split("_")[0]) ?? []), id]);
  const ids = [...kinds].flatMap(([kind, ofKind]) => ofKind.slice(kind === "call" ? -1 : -3));
  expect([...kinds.keys()]).toEqual(expect.arrayContaining(["mem", "ses", "res", "run", "upl", "tok", "cred", "apr"]));

  /** The read-only tools that need nothing but an id, each with that argument. */
  const lookUps = tools.flatMap(({ name, annotations, inputSchema: { properties, required = [] } }) =>
    ["id", "session", "handle", "case_id", "run"]
      .filter((one) => annotations.readOnlyHint && one in properties && required.every((other) => other === one))
      .map((argument) => [name, argument]),
  );
  const readable = async () => {
    const found: string[] = [];
    for (const [name, argument] of lookUps)
      for (const id of ids) if (!(await data(ana, name, { [argument]: id })).error) found.push(`${name} ${id}`);
    const own = ["approval_list", "grant_list", "secret_list"].map((name) => data(ana, name));
    return {
      found,
      own: await Promise.all(own),
      tokens: (await data(ana, "token_list")).tokens.map(({ id, status }) => [id, status]),
      memories: (await data(ana, "memory_recall", { query: MARK, limit: 50 })).memories.map(({ id }) => id).sort(),
    };
  };
  const before = await readable();
  expect(before.memories).not.toEqual([]);
  expect(before.found.length).toBeGreaterThan(2);

  // An id that he sent may come back to him, but no other, and none of her words.
  const sent = new Set<string>();
  const expectNothing = (what: string, reply: unknown) => {
    expect
      .soft(
        [...idsIn(reply)].filter((id) => hers.has(id) && !sent.has(id)),
        what,
      )
      .toEqual([]);
    expect.soft(JSON.stringify(reply).includes(MARK), what).toBe(false);
  };
  const settled = (work: Promise<unknown>) => work.catch((error) => String(error));
  const { client } = second;
  const tryEverything = async () => {
    for (const { name, examples } of tools)
      for (const example of examples) expectNothing(name, await data(ben, name, example));
    for (const { name, examples } of tools.filter((one) => "user" in one.inputSchema.properties))
      expectNothing(`${name} as her`, await data(ben, name, { ...examples[0], user: "ana" }));
    for (const path of ["/api/tools", "/openapi.json?tools=*"])
      expectNothing(path, await (await request(path, ben)).json());
    for (const { uri } of (await client.listResources()).resources)
      expectNothing(uri, [uri, await settled(client.readResource({ uri }))]);
    for (const { name } of (await client.listPrompts()).prompts.filter((one) => !one.name.includes("__")))
      expectNothing(name, await settled(client.getPrompt({ name })));
  };
  await tryEverything();
  expectNothing("events", heard.ben.events);
  const { resourceTemplates } = await client.listResourceTemplates();
  for (const id of ids) {
    sent.add(id);
    for (const { uriTemplate } of resourceTemplates)
      await expect.soft(client.readResource({ uri: uriTemplate.replace("{id}", id) }), uriTemplate).rejects.toThrow();
    // Her id must answer as one that was never made does, or its very existence would show.
    for (const [name, argument] of lookUps) {
      const outcome = async (value: string) => (await data(ben, name, { [argument]: value })).error?.type;
      expect.soft(await outcome(id), `${name} ${id}`).toBe(await outcome(`${id.slice(0, -6)}000000`));
    }
    for (const tool of tools) {
      const attempts = withId(tool, id).map(async (args) => {
        expectNothing(`${tool.name} ${JSON.stringify(args)}`, await data(ben, tool.name, args));
      });
      await Promise.all(attempts);
    }
    for (const method of ["GET", "DELETE"])
      expect.soft((await request(`/api/uploads/${id}`, ben, { method })).status).toBe(404);
  }
  await tryEverything();
  expect((await data(ben, "memory_recall", { query: MARK })).memories).toEqual([]);
  expect(await readable()).toEqual(before);
  expect(heard.ben.events.length).toBeGreaterThan(0);
  const herEvents = new Set(
    heard.ana.events.filter(({ event }) => !/^(service|pin)\./.test(event ?? "")).map(({ id }) => id),
  );
  expect(heard.ben.events.filter(({ id }) => herEvents.has(id))).toEqual([]);
});

test("users share no cache entry, no session of the same name, and no server unless it is marked shared", async () => {
  const { ana, ben, bench, data } = await twoUsers();
  for (const token of [ana, ana, ben, ben]) await data(token, "w__get", { id: "cached" });
  expect(bench.count("run cached")).toBe(2);

  await data(ana, "own__set", { value: MARK }, { "Spine-Session": "work" });
  expect(textOf(await data(ben, "own__get", {}, { "Spine-Session": "work" }))).toBe("first");
  const resumed = JSON.stringify(await data(ben, "session_resume", { session: "work" }));
  expect([resumed.includes("own__get"), resumed.includes("own__set")]).toEqual([true, false]);
});
