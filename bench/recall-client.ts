import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { BIN, scratchHome } from "./harness.ts";

export interface Recalled {
  memories: { id: string; content: string; thread?: string }[];
  weak?: true;
}

/** The official client on the built `spine mcp`, with a new home or the one that is `kept`. */
export async function startSpine(kept?: string) {
  const { folder: home, env, stopHub, hubPid } = scratchHome(kept);
  const client = new Client({ name: "bench", version: "1" });
  const args = [BIN, "mcp"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: home, env }));

  async function call<Result>(name: string, input: object): Promise<Result> {
    const result = await client.callTool({ name, arguments: { ...input } }, { timeout: 600_000 });
    if (result.isError) throw new Error(JSON.stringify(result.structuredContent));
    return result.structuredContent as Result;
  }
  return {
    home,
    hubPid,
    call,
    /** In lists short enough that their ids are not paged. */
    async persist(items: object[], scope?: string): Promise<string[]> {
      const ids: string[] = [];
      while (ids.length < items.length) {
        const some = items.slice(ids.length, ids.length + 1000);
        ids.push(...(await call<{ ids: string[] }>("memory_persist", { items: some, scope })).ids);
      }
      return ids;
    },
    async close(): Promise<void> {
      await client.close();
      stopHub();
    },
  };
}
