import axe from "axe-core";
import { expect, test } from "vitest";
import { callFromCli } from "../support/cli.ts";
import { connect } from "../support/clients.ts";
import { configOf, probe, site, told } from "../support/sandbox.ts";
import { Scratch } from "../support/scratch.ts";
import { connectTo, wrap } from "../support/wrapped.ts";
import { checkBothThemes, press, sees, useBrowser } from "./support/pages.ts";
import { visit } from "./support/serving.ts";

const { dashboard } = useBrowser();

test.each(["configured", "wrapped"])("a %s server's sandbox is turned on, widened and turned off", async (kind) => {
  const { url, host } = await site();
  const scratch = new Scratch({ mcpServers: kind === "wrapped" ? {} : { probe } });
  const cwd = scratch.repository("shop");
  const { call } = await (kind === "wrapped"
    ? connectTo(scratch, wrap("probe", probe), { cwd })
    : connect(scratch, { cwd }));
  const fetched = async () => told(await call(kind === "wrapped" ? "fetch" : "probe__fetch", { url }));
  const setting = () => configOf(scratch).mcpServers.probe?.sandbox;
  const { page } = await dashboard(scratch);
  await visit(page, "servers");
  await page.getByRole("link", { name: "probe" }).first().click();

  await press(page, "Turn the sandbox on");
  await sees(page, "It has refused nothing lately.");
  expect(await fetched()).toMatch(/^EACCES/);
  await page.getByRole("cell", { name: `Connect to ${host}` }).waitFor();
  await page.evaluate(axe.source);
  await checkBothThemes(page, "the sandbox");
  await press(page, "Always allow");
  await expect.poll(() => page.getByLabel("Hosts that it may reach").inputValue()).toBe(host);
  expect(await fetched()).toContain("reached");
  expect(await callFromCli(scratch, "approval_list")).toMatchObject({ approvals: [] });

  await page.getByLabel("Hosts that it may reach").fill("https://a.example/");
  await press(page, "Save the sandbox");
  await sees(page, /Write a host as/);
  await page.getByLabel("Hosts that it may reach").fill(" a.example\n\nb.example:22");
  await press(page, "Save the sandbox");
  await expect.poll(setting).toEqual({ network: ["a.example", "b.example:22"] });

  await press(page, "Turn off the sandbox of probe");
  await page.getByRole("dialog").getByRole("button", { name: "Turn off" }).click();
  await expect.poll(setting).toBeUndefined();
});
