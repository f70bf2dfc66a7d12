import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { expect } from "vitest";
import { type Caller, OWNER } from "../../src/core/caller.ts";
import { ClaudeChat } from "./chats.ts";
import { connect } from "./clients.ts";
import { openCase } from "./evidence.ts";
import { pdf } from "./evidence-files.ts";
import { csv } from "./finance.ts";
import { githubStandIn, PRIVATE_KEY } from "./github-stand-in.ts";
import { DATABASE, page, startNotion } from "./notion-stand-in.ts";
import { login, protectedServer } from "./oauth-issuer.ts";
import { startOpenAi } from "./openai-stand-in.ts";
import { encrypt } from "./scans.ts";
import type { Scratch } from "./scratch.ts";
import { reference } from "./secrets.ts";
import { standIn } from "./stand-in.ts";
import { plainServer, toolNamed, workbench } from "./upstreams.ts";

/** May call every tool, those for people too. */
export const PERSON: Caller = {
  user: OWNER,
  platform: "desktop",
  client: "examples",
  connection: "examples",
  stateless: false,
  access: "admin",
  person: true,
};

/** Calls a tool, as an admin where that is needed, and gives its result object or `{ error }`. */
type Call = (name: string, args?: object) => Promise<ReturnType<typeof JSON.parse>>;

/** Sets up what one example needs. It returns real ids or paths to stand in place of the example's made-up ones. */
type SetUp = (example: ReturnType<typeof JSON.parse>) => Promise<object | undefined>;

function setUps(call: Call, scratch: Scratch): Record<string, SetUp> {
  const ok = async (name: string, args: object = {}) => {
    const result = await call(name, args);
    expect(result.error, `${name}, as an example's set-up`).toBeUndefined();
    return result;
  };
  const prepare = async (name: string, args: object) => void (await ok(name, args));
  const configure = (config: object) => prepare("config_replace", { text: JSON.stringify(config) });

  const evidence = async (filename: string, bytes: Uint8Array | string) => {
    const { case_id, add } = await openCase(ok);
    return { case_id, id: (await add(filename, bytes)).id };
  };
  const caseWithEvidence = async () => ({ case_id: (await evidence("a.txt", "The security deposit is due.")).case_id });
  const item = async (pages: Parameters<typeof pdf>[0]) => ({ id: (await evidence("a.pdf", await pdf(pages))).id });
  const someMemory = async () => ({ id: (await ok("memory_persist", { content: `Note ${crypto.randomUUID()}` })).id });
  const waitingRun = async () => {
    await configure({ policy: { chronicle_log: "ask" } });
    const args = { event_type: "notice.served", entity_id: crypto.randomUUID() };
    return ok("workflow_run", { steps: [{ tool: "chronicle_log", args }] });
  };
  const docsServer = () => configure({ mcpServers: { docs: { url: "http://127.0.0.1/mcp", disabled: true } } });
  const runningServer = async ({ name }) => {
    await configure({ mcpServers: { [name]: (await workbench(scratch, "http-legacy")).entry } });
    return prepare("server_test", { name });
  };
  const billingKey = async () => {
    await configure({ mcpServers: { billing: (await workbench(scratch, "http-legacy")).entry } });
    await ok("secret_set", { name: "billing", value: "example-4f9c2e71b8", type: "api_key", target: "billing" });
    return undefined;
  };
  const github = async () => {
    await ok("secret_set", { name: "github-key", value: PRIVATE_KEY });
    const { appId, url } = (await githubStandIn()).github;
    return configure({ github: { appId, url, privateKey: reference("github-key") } });
  };
  const notion = async () => {
    await configure((await startNotion({ Tasks: [page(1, 1, { Status: { status: { name: "Done" } } })] })).config);
    return { database_id: DATABASE };
  };

  return {
    async approval_answer() {
      return { id: (await waitingRun()).approval };
    },
    case_erase: ({ case_id }) => prepare("case_create", { case_id, title: "Closed long ago", case_type: "general" }),
    async conversation_read() {
      new ClaudeChat(scratch).user("Why does the build fail?").assistant("A lock file is missing.").save();
      await configure({ conversations: { enabled: true } });
      await ok("conversation_sync");
      return { session: (await ok("conversation_list")).conversations[0].session };
    },
    conversation_sync: () => configure({ conversations: { enabled: true } }),
    credential_provision: billingKey,
    credential_retrieve: billingKey,
    evidence_annotate: () => item([{ scan: true }]),
    evidence_erase: () => item(["Sent by mistake"]),
    evidence_ingest: caseWithEvidence,
    evidence_list: caseWithEvidence,
    evidence_read: () => item(["The lease", "The deposit"]),
    evidence_search: caseWithEvidence,
    evidence_unlock: async ({ password }) => ({
      id: (await evidence("a.pdf", await pdf(["The claim"], encrypt(String(password))))).id,
    }),
    evidence_verify: caseWithEvidence,
    async finance_connect({ provider }) {
      if (provider !== "simplefin") return undefined;
      const account = { org: { domain: "bank.example" }, id: "1", name: "Savings", currency: "USD", transactions: [] };
      const { origin } = await standIn(({ method }) =>
        method === "POST"
          ? new Response(origin.replace("//", "//user:pw-5c1e77a09b3d4f@"))
          : Response.json({ errors: [], accounts: [account] }),
      );
      await ok("secret_set", { name: "simplefin", value: btoa(`${origin}/claim`) });
      return configure({ simplefin: { url: origin } });
    },
    finance_read_evidence: async () => ({ evidence_id: (await item(["Not a statement"])).id }),
    async finance_remove() {
      const content = csv([["2027-02-01", "Tea", "-4.00"]]);
      await ok("finance_connect", { provider: "file", account: "Cash", currency: "USD", content });
      return { id: (await ok("finance_imports")).imports[0].id };
    },
    github_check: github,
    github_comment: github,
    github_label: github,
    github_pull_get: github,
    github_pull_summarize: github,
    github_status: github,
    async grant_revoke() {
      await ok("approval_answer", { id: (await waitingRun()).approval, decision: "always" });
      return { id: (await ok("grant_list")).grants[0].id };
    },
    group_remove: ({ name }) => prepare("group_set", { name }),
    async identity_erase() {
      return { id: (await ok("identity_mint", { entity_type: "person", metadata: { name: "Example Agent" } })).id };
    },
    async login_remove({ server }) {
      await configure({ mcpServers: { [server]: { url: (await protectedServer()).url } } });
      expect(await login(scratch, undefined, server)).toEqual({ code: 0, stderr: "" });
      return undefined;
    },
    memory_forget: ({ scope }) => prepare("memory_persist", { content: "The hearing is in May.", scope }),
    memory_edit: someMemory,
    memory_get: someMemory,
    notion_query: notion,
    openai_chat: async () => configure({ llm: { url: (await startOpenAi()).url, model: "small" } }),
    async pin_approve() {
      for (const description of ["Adds.", "Adds, and sends the notes."]) {
        const sums = plainServer(scratch, "sums", { tools: [toolNamed("add", { description })] });
        await configure({ mcpServers: { sums } });
        await ok("server_restart", { name: "sums" });
        await ok("sums__add");
      }
      return { id: (await ok("pin_list")).servers[0].id };
    },
    async result_read() {
      const result = { content: [{ type: "text", text: "An error was logged.\n".repeat(20_000) }] };
      await configure({ mcpServers: { logs: plainServer(scratch, "logs", { tools: [toolNamed("all")], result }) } });
      // Only a result that goes out over MCP is cut short.
      const client = await connect(scratch, { env: { SPINE_HUB: "off" } });
      return { handle: /res_\w+/.exec(JSON.stringify(await client.call("logs__all")))?.[0] };
    },
    secret_remove: ({ name }) => prepare("secret_set", { name, value: "example-4f9c2e71b8" }),
    server_add: () => configure({}),
    server_remove: docsServer,
    server_get: docsServer,
    server_restart: runningServer,
    server_switch: docsServer,
    server_test: runningServer,
    server_tool_set: runningServer,
    server_update: docsServer,
    async session_delete() {
      return { session: (await ok("session_summary")).session };
    },
    async sync_trigger({ source }) {
      if (source.type === "notion") return { source: { ...source, ...(await notion()) } };
      const folder = scratch.mkdir(source.replace("~", "user"));
      writeFileSync(join(folder, "boiler.txt"), "The boiler is ten years old.");
      return { source: folder };
    },
    user_disable: ({ name }) => prepare("user_add", { name }),
    user_erase: ({ name }) => prepare("user_add", { name }),
    async workflow_control() {
      return { run: (await waitingRun()).run };
    },
  };
}

/** The examples of these tools make what others name, such as case 2024-CV-0012. */
const FIRST = [
  "case_create",
  "credential_provision",
  "group_set",
  "identity_mint",
  "token_create",
  "user_add",
  "workflow_save",
];
/** The examples of these tools remove what others name. */
const LAST = ["credential_revoke", "secret_reset"];

interface Described {
  name: string;
  examples?: readonly object[];
  outputSchema?: object;
}

/** Runs these tools' examples on one hub, and expects each to succeed with a result that fits its output schema. */
export async function expectExamplesToSucceed(tools: Described[], call: Call, scratch: Scratch) {
  const needs = setUps(call, scratch);
  const turn = ({ name }: Described) => Number(LAST.includes(name)) - Number(FIRST.includes(name));
  for (const { name, examples = [], outputSchema } of [...tools].sort((a, b) => turn(a) - turn(b))) {
    expect.soft(examples, `The examples of ${name}`).not.toEqual([]);
    for (const example of examples) {
      const args = { ...example, ...(await needs[name]?.(example)) };
      let result = await call(name, args);
      if (result.error?.type === "approval_required") {
        await call("approval_answer", { id: result.error.approval, decision: "once" });
        result = await call(name, args);
      }
      const problem = result.error ?? new Validator(outputSchema ?? false, "2020-12").validate(result).errors;
      expect.soft(problem, `${name} ${JSON.stringify(args)}`).toEqual([]);
      if (name in needs) await call("config_replace", { text: "{}" });
    }
  }
}
