import { cpSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Exported, TimelinePage } from "../../modules/casework/index.ts";
import type { RunView } from "../../modules/workflows/index.ts";
import { ensure, program, report, type Step } from "./demo-home.ts";

export const surviveCrash: Step = {
  title: "The bookshop's server is killed during a read-only call, and the call still succeeds",
  async run(stage) {
    await stage.connect("bookshop");
    let killed: number | undefined;
    const onprogress = ({ message = "" }: { message?: string }): void => {
      const pid = Number(/process (\d+)/.exec(message)?.[1]);
      if (killed || !pid) return;
      killed = pid;
      process.kill(pid, "SIGKILL");
      rmSync(stage.holdFile);
      report(`Killed process ${pid} while it was counting.`);
    };
    writeFileSync(stage.holdFile, "");
    const { copies, pid } = await stage.call<{ copies: number; pid: number }>("count_stock", {}, { onprogress });
    ensure(killed && pid !== killed, "The answer did not come from a new process.");
    report(`${copies} copies, counted by process ${pid}.`);
  },
};

export const searchAndCall: Step = {
  title: "If you choose, servers go behind a search, where their tools take no room in the model's context",
  async run(stage) {
    await stage.spine(["install", "claude-code", "--yes", "--hide", "bookshop"]);
    await stage.connect("spine");
    const query = "which books of an author do we have";
    const [best] = (await stage.call<{ tools: { name: string; description: string }[] }>("tool_search", { query }))
      .tools;
    ensure(best?.name === "bookshop__find_books", `The best match is ${best?.name ?? "missing"}.`);
    report(`${best.name}: ${best.description}`);
    const { books } = await stage.call<{ books: { title: string; copies: number }[] }>("tool_call", {
      name: best.name,
      arguments: { author: "Austen" },
    });
    ensure(books.length > 0, "No book came back.");
    report(books.map(({ title, copies }) => `${title}: ${copies} in stock`).join("\n"));
  },
};

const request = {
  key: "stocktake",
  steps: [
    { tool: "bookshop__find_books", args: { author: "Eliot" }, output: "book", pick: "books[0]" },
    { tool: "bookshop__count_stock", output: "copies", pick: "copies" },
    { tool: "memory_persist", args: { content: "{{book.copies}} of our {{copies}} copies are {{book.title}}." } },
  ],
};

export const finishWorkflow: Step = {
  title: "Spine itself is killed in the middle of a workflow, and the next one finishes it",
  async run(stage) {
    // Where no hub may be started, as in a sandbox, it runs inside the client's entry.
    const pid =
      JSON.parse(await stage.quietly(["status", "--json"])).local_hub?.pid ??
      (stage.client.transport as StdioClientTransport).pid;
    let killed = false;
    const onprogress = ({ message }: { message?: string }): void => {
      if (killed) return;
      killed = process.kill(pid, "SIGKILL");
      rmSync(stage.holdFile);
      report(`${message}. Killed Spine, process ${pid}.`);
    };
    writeFileSync(stage.holdFile, "");
    await stage.call("workflow_run", request, { onprogress }).catch(() => undefined);
    ensure(killed, "The run ended before Spine was killed.");

    await stage.connect("spine");
    const [run] = (await stage.call<{ runs: RunView[] }>("workflow_status", {})).runs;
    const data = await stage.call<RunView>("workflow_run", request);
    ensure(data.run === run?.run && data.status === "completed", `The run's status is ${data.status}.`);
    report(`The same key found ${data.run}, now completed with ${JSON.stringify(data.outputs)}.`);
  },
};

const case_id = "2024-CV-0012";

export const buildCase: Step = {
  title: "It turns a folder of made-up documents into a timeline, and a record that someone else can verify",
  async run(stage) {
    cpSync(join(dirname(program), "../examples/sample-case"), join(stage.project, "dispute"), { recursive: true });
    await stage.call("case_create", { case_id, title: "Deposit for Flat 4", case_type: "litigation" });
    await stage.call("evidence_ingest", { case_id, path: "dispute" });
    await stage.call("finance_connect", { case_id, provider: "file", path: "dispute/statement.csv" });
    await stage.call("case_payments", { case_id, link: { text: "Example Property" } });
    const request = { case_id, since: "2024-03", types: ["document", "payment"] };
    const { events, ambiguous } = await stage.call<TimelinePage>("case_timeline", request);
    ensure(new Set(events.map(({ source }) => source.type)).size === 2, "The timeline lacks documents or payments.");
    for (const { date, event, source } of events) report(`${date.slice(0, 10)}  ${event} [${source.filename}]`);
    for (const { source } of ambiguous) report(`Not guessed: "${source.text}" in ${source.filename} is ambiguous.`);
    const { path, bytes, items } = await stage.call<Exported>("case_export", { case_id });
    ensure(path && statSync(path).size === bytes, "The zip is not there.");
    report(`A zip of ${bytes} bytes holds the ${items} originals, their checksums, their custody and a report.`);
  },
};
