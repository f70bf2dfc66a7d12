import { expect, test } from "vitest";
import { claudeCode } from "./support/clients/claude-code.ts";
import { DUMMY_KEY, editJson } from "./support/clients/client.ts";
import { codex } from "./support/clients/codex.ts";
import { Script } from "./support/model.ts";
import { shopCalls, shopServer } from "./support/shop.ts";
import { Terminal } from "./support/terminal.ts";
import { Workstation } from "./support/workstation.ts";

const CLIENTS = [
  {
    client: claudeCode,
    command: ["claude", "--permission-mode", "manual"],
    ready: /Claude Code v/,
    asks: /Do you want to proceed\?/,
    acceptsForm: ["Down", "Enter"],
  },
  {
    client: codex,
    // Its background server would outlive the test.
    command: ["codex", "--no-daemon"],
    ready: /Ask Codex/,
    asks: /Allow the shop MCP server to run tool/,
    acceptsForm: ["Enter"],
  },
];

test.each(CLIENTS)(
  "on a terminal, $client.id alone asks about a write, and a rule of Spine's shows what the call acts on",
  async ({ client, command, ready, asks, acceptsForm }) => {
    const station = await Workstation.open({ ...client, allow() {} }, (scratch) => ({ shop: shopServer(scratch) }));
    await station.install();
    await client.reviewHooks?.(station, station.scratch.env);
    station.scratch.configure({ policy: { shop__refund: "ask" } });
    editJson(station.file(".claude.json"), (state) =>
      Object.assign(state, { customApiKeyResponses: { approved: [DUMMY_KEY] } }),
    );
    const refund = { note: "It came late. ".repeat(20), path: "/srv/orders/17.json" };
    const steps = [...client.call("shop", "order", { item: "pens" }), ...client.call("shop", "refund", refund)];
    // Codex asks the model for a title too, with its tools listed.
    station.model.scripts = [new Script([], ({ raw }) => raw.includes('"json_schema"')), new Script(steps)];
    const reached = () => shopCalls(station).map(({ tool }) => tool);

    const terminal = new Terminal(station, command);
    await terminal.shows(ready);
    await terminal.say("Order pens");
    await terminal.shows(asks);
    expect(reached()).toEqual([]);
    await terminal.press("Enter");
    await expect.poll(reached).toEqual(["order"]);

    await terminal.shows(/It came late/);
    await terminal.press("Enter");
    await terminal.shows(/Run shop__refund, on server "shop"\.\s+path: "\/srv\/orders\/17\.json"/);
    expect(reached()).toEqual(["order"]);
    await terminal.press(...acceptsForm);
    await expect.poll(reached).toEqual(["order", "refund"]);
  },
);
