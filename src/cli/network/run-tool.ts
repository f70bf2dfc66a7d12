import { SpineError } from "../../core/errors.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import { errorText } from "../error-text.ts";
import { withHubClient } from "../hub-client/connect.ts";
import type { HubClient } from "../hub-client/hub-client.ts";
import { warn } from "../output.ts";

const USAGE = 2;

/** Calls a tool, shows its result and then its warnings. Arguments that it refuses end the command as wrongly used. */
export async function runTool<Result = JsonObject>(
  tool: string,
  args: JsonObject,
  show: (result: Result, hub: HubClient) => unknown,
): Promise<void> {
  const run = async (hub: HubClient): Promise<void> => {
    const result = await hub.call(tool, args);
    await show(result as Result, hub);
    for (const warning of (result.warnings ?? []) as string[]) warn(warning);
  };
  try {
    await withHubClient(run, { reportConfig: false });
  } catch (error) {
    if (!(error instanceof SpineError) || error.type !== "validation") throw error;
    process.stderr.write(errorText(error));
    process.exitCode = USAGE;
  }
}

/** A time in a table, to the minute. */
export const minute = (time: unknown): string => String(time ?? "never").slice(0, 16);
