// What each built-in is timed with. A tool that is not named here is called with its first example.

/** They train, call out or work through files. */
export const LEFT_OUT =
  /^(neural_train|notion_query|openai_chat|github_|sync_trigger|dashboard_open|login_remove|pin_approve|case_export|evidence_(ingest|verify|unlock)|finance_(connect|read_evidence)|memory_import|server_(restart|test)|client_)/;

/** Multiplies all that the home is filled with. */
export const SCALE = Number(process.env.SPINE_BENCH_SCALE ?? 1);

const DISABLED_SERVER = '{"command": "none", "disabled": true}';

let serial = 0;
const unique = (word: string) => `${word}${++serial}`;
const base64 = (text: string) => Buffer.from(text).toString("base64");
const letter = (n: number) =>
  `On ${1 + (n % 28)} March 2025 Example Lettings Ltd wrote about invoice ${n}. The deposit of £${900 + n} is due by 14 April 2025.`;
const statement = (rows: number) =>
  [
    "Date,Description,Amount",
    ...Array.from({ length: rows }, (_, n) => `2025-0${1 + (n % 9)}-1${n % 10},Shop ${n % 70},-${n}.50`),
  ].join("\n");
const workflow = (name: string) => ({
  name,
  description: "Say it",
  steps: [{ tool: "e__echo", args: { text: "hi" } }],
});

/** Fills the home, through `call`, which is never timed. Gives the maker of each tool's next arguments. */
export async function builtInCalls(call: (name: string, args?: object) => Promise<Record<string, never>>) {
  const newCase = async () => (await call("case_create", { title: unique("Case "), case_type: "general" })).id;
  const ingest = async (case_id: string) =>
    (await call("evidence_ingest", { case_id, filename: `${unique("letter")}.txt`, content: base64(letter(serial)) }))
      .items[0].id;
  const remember = async () => (await call("memory_persist", { content: unique("The gate code is ") })).id;
  const setSecret = (name: string) =>
    call("secret_set", { name, value: unique("example-4f9c2e71b8"), type: "api_key", target: name });
  const retrieval = (target: string) => ({ credential_type: "api_key", target, purpose: "api-call" });
  const approval = async () => {
    const name = unique("asked");
    await setSecret(name);
    return (await call("credential_retrieve", retrieval(name))).error.approval;
  };
  const made = (prefix: string, make: (name: string) => Promise<unknown>) => async () => {
    const name = unique(prefix);
    await make(name);
    return name;
  };
  const named = (field: string, next: () => Promise<unknown>) => async () => ({ [field]: await next() });

  const case_id = await newCase();
  for (let n = 0; n < 200 * SCALE; n++) await ingest(case_id);
  const item = await ingest(case_id);
  // In a case of its own, or every timeline would have a changed document to work through.
  const annotated = await ingest(await newCase());
  await call("finance_connect", {
    provider: "file",
    account: "Main",
    currency: "GBP",
    case_id,
    content: statement(2000 * SCALE),
  });
  await call("case_timeline", { case_id });
  for (let n = 0; n < 1000 * SCALE; n++)
    await call("identity_mint", { entity_type: "property", metadata: { name: `Flat ${n}, Example Street` } });
  await call("neural_train");
  // Each time, since `secret_reset` empties the vault.
  const billing = (args: object) => () => setSecret("billing").then(() => args);
  const memory = await remember();
  const newUser = made("user", (name) => call("user_add", { name }));
  const newGroup = made("group", (name) => call("group_set", { name, servers: ["e"] }));
  for (let n = 0; n < 200 * SCALE; n++) await newUser();
  await call("user_add", { name: "ana" });
  await call("group_set", { name: "support", servers: ["e"] });
  const { session } = (await call("conversation_list")).conversations[0];

  return {
    session_delete: named(
      "session",
      made("scratch", (in_session) => call("services_status", { in_session })),
    ),
    memory_persist: () => ({ content: unique("The release is number ") }),
    memory_recall: () => ({ query: `w${serial++ % 30} w5x release` }),
    memory_forget: named("id", remember),
    memory_get: () => ({ id: memory }),
    memory_edit: async () => ({ id: await remember(), content: unique("The door code is ") }),
    conversation_read: () => ({ session }),
    conversation_list: () => ({ query: `w${serial++ % 30} w5x` }),
    neural_patterns: () => ({ action: ["predict", "stats", "analyze", "trend"][serial++ % 4] }),
    workflow_save: () => workflow("saved"),
    workflow_delete: named(
      "name",
      made("flow", (name) => call("workflow_save", workflow(name))),
    ),
    workflow_control: async () => ({
      run: (await call("workflow_run", { steps: [{ tool: "asks__echo", args: { text: unique("t") } }] })).run,
      action: "cancel",
    }),
    credential_provision: () => ({ credential_type: "webhook_secret", target: unique("hook") }),
    credential_retrieve: billing(retrieval("billing")),
    credential_validate: billing({ id: "billing" }),
    credential_revoke: named("id", made("old", setSecret)),
    identity_mint: () => ({ entity_type: "property", metadata: { name: `Flat ${++serial}, Example Street` } }),
    identity_get: () => ({ name: "Flat 7, Example Street" }),
    case_create: () => ({ title: unique("Case "), case_type: "general" }),
    case_get: () => ({ case_id }),
    case_update: () => ({ case_id, note: unique("Note ") }),
    case_timeline: () => ({ case_id }),
    case_event: () => ({ case_id, date: "2025-02-28", event: unique("I wrote letter ") }),
    case_payments: () => ({ case_id, link: { text: `Shop ${serial++ % 70}` } }),
    case_erase: named("case_id", newCase),
    evidence_search: () => ({ case_id, query: "deposit invoice" }),
    evidence_read: () => ({ id: item }),
    evidence_annotate: () => ({ id: annotated, text: unique("Received ") }),
    evidence_list: () => ({ case_id }),
    evidence_erase: named("id", () => ingest(case_id)),
    finance_query: () => ({ group_by: "month" }),
    finance_remove: named("id", async () => {
      const account = unique("Spare ");
      await call("finance_connect", { provider: "file", account, currency: "GBP", content: statement(20) });
      return (await call("finance_imports")).imports.find((one) => JSON.stringify(one).includes(account)).id;
    }),
    identity_erase: named(
      "id",
      async () => (await call("identity_mint", { entity_type: "place", metadata: { name: unique("Yard ") } })).id,
    ),
    server_remove: named(
      "name",
      made("extra", (name) => call("server_add", { name, entry: DISABLED_SERVER })),
    ),
    server_add: () => ({ name: unique("docs"), entry: DISABLED_SERVER }),
    server_switch: () => ({ name: "spare", disabled: true }),
    server_get: () => ({ name: "e" }),
    server_update: () => ({ name: "spare", changes: { timeoutMs: ++serial } }),
    server_tool_set: () => ({ name: "e", tool: "echo", action: "allow" }),
    sandbox_set: () => ({ name: "spare", network: [`${unique("host")}.example`] }),
    config_replace: async () => ({ text: (await call("config_read")).text }),
    secret_set: () => ({ name: "spare", value: unique("example-4f9c2e71b8") }),
    secret_remove: named("name", made("gone", setSecret)),
    approval_answer: async () => ({ id: await approval(), decision: "once" }),
    grant_revoke: named("id", async () => {
      await call("approval_answer", { id: await approval(), decision: "session" });
      return (await call("grant_list")).grants[0].id;
    }),
    user_add: () => ({ name: unique("user") }),
    user_disable: named("name", newUser),
    user_erase: named("name", newUser),
    group_set: () => ({ name: unique("group"), servers: ["e"] }),
    group_remove: named("name", newGroup),
    token_create: () => ({ name: unique("made") }),
    token_revoke: named(
      "id",
      made("spent", (name) => call("token_create", { name })),
    ),
  };
}
