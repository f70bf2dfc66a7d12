import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { everything, filesystem } from "../../support/reference-servers.ts";
import { followGuide } from "../support/guide.ts";

const KEY = "sample-key-7Qx9fT2kZr41mW";

followGuide("servers", async (reader) => {
  reader.standIn("npx -y @modelcontextprotocol/server-filesystem", `node '${filesystem().args[0]}'`);
  reader.standIn("npx -y @modelcontextprotocol/server-everything", `node '${everything.args[0]}'`);
  await reader.run("spine add files");
  await reader.run("spine tools");

  const { call } = await reader.assistant();
  const write = (content: string) =>
    call("tool_call", { name: "files__write_file", arguments: { path: "list.txt", content } });
  const list = () => readFileSync(join(reader.project, "list.txt"), "utf8");
  expect(await write("Pens")).toMatchObject({ isError: true });
  expect(list).toThrow("ENOENT");
  reader.standIn("ID", /apr_\w+/.exec(await reader.run("spine approvals"))[0]);
  expect(await reader.run("--always")).toContain("`spine grants`");
  await write("Pens");
  expect(list()).toBe("Pens");

  await reader.run("secret set", { input: KEY });
  expect(await reader.run("demo__get-env")).not.toContain(KEY);
  expect(readFileSync(join(reader.scratch.home, "config.json"), "utf8")).not.toContain(KEY);

  await reader.run("spine sandbox files");
  await reader.run(".mcp.json", { code: 1 });
  await write("Pens and ink");
  expect(list()).toBe("Pens and ink");
  expect(await reader.run("--network")).toContain("api.example.com");
  expect(await reader.run("spine doctor")).toMatch(/"files" works.*Nothing is broken/s);
});
