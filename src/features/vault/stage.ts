import { isObject, type JsonObject, objectIn } from "../../core/json.ts";
import type { Redactor } from "../../core/redactor.ts";
import type { Call, Stage } from "../../pipeline/stage.ts";

/** Built-ins store what they are given, so a secret is taken out first. A file sent as base64 stays byte for byte. */
function withoutSecrets({ tool, args }: Call, redactor: Redactor): JsonObject {
  const clean = tool.upstream || tool.admin || tool.indirect ? args : redactor.known(args);
  if (clean === args) return args;
  const properties = Object.entries(objectIn(tool.inputSchema.properties));
  const files = properties.filter(([name, schema]) => name in args && isObject(schema) && schema.contentEncoding);
  return { ...clean, ...Object.fromEntries(files.map(([name]) => [name, args[name]])) };
}

export function vaultStage(redactor: Redactor, catchUp: () => Promise<void> | undefined): Stage {
  return async (call, next) => {
    await catchUp();
    call.args = withoutSecrets(call, redactor);
    const result = await next(call);
    // A cached result may be older than a secret in it.
    return call.report.cache && call.report.cache !== "miss" ? redactor.known(result) : result;
  };
}
