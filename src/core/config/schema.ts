import * as z from "zod";
import { ExactNumber } from "../../lib/json/exact-number.ts";
import { CHAT_CLIENTS } from "../known-clients.ts";
import { sandboxRulesSchema } from "./sandbox.ts";

const texts = z.array(z.string());
// People write ports and switches in `env` without quotes, and clients accept that.
const scalar = z.preprocess(
  (value) => (value instanceof ExactNumber ? value.text : value),
  z.union([z.string(), z.number(), z.boolean()]).transform(String),
);
const textMap = z.record(z.string(), scalar);

const TRANSPORT_SPELLINGS: Record<string, "stdio" | "http" | "sse"> = {
  stdio: "stdio",
  http: "http",
  streamablehttp: "http",
  sse: "sse",
};

const transport = z
  .string()
  .transform((text) => TRANSPORT_SPELLINGS[text.toLowerCase().replace(/[-_ ]/g, "")])
  .pipe(z.enum(["stdio", "http", "sse"]))
  .meta({ examples: ["stdio", "http", "sse"] });

export const serverSchema = z.object({
  type: transport.optional().describe("Inferred from `command` or `url` when left out."),
  command: z.string().min(1).optional().describe("The program of a stdio server."),
  args: z.array(scalar).optional().describe("Its arguments."),
  env: textMap.optional().describe("Its environment, beside a few standard variables."),
  cwd: z.string().optional().describe("Its working folder. Default: the project's."),
  url: z.string().min(1).optional().describe("The address of a Streamable HTTP or SSE server."),
  openapi: z.string().min(1).optional().describe("The path or URL of an OpenAPI 3 document. `url` is then the API's."),
  auth: z
    .union([z.string().min(1), textMap])
    .optional()
    .describe("With `openapi`: the key, or keys by security scheme, sent where the document says."),
  headers: textMap.optional().describe("Sent with every request to `url`."),
  disabled: z.boolean().optional().describe("Keeps the entry without using it."),
  enabledTools: texts.optional().describe("Globs: only these of the server's tools exist."),
  disabledTools: texts.optional().describe("Globs: these of the server's tools cannot be found or called."),
  prefix: z.boolean().optional().describe("`false` leaves tool and prompt names unchanged."),
  history: z.enum(["full", "names"]).optional().describe("`names` keeps arguments and results off the disk."),
  timeoutMs: z.int().positive().optional().describe("How long a call may go without progress. Default: 10 minutes."),
  fallback: z.string().optional().describe("Another entry with the same tools, for read-only calls."),
  cache: z.record(z.string(), z.number().nonnegative()).optional().describe("Seconds to keep results, by tool glob."),
  pin: z.boolean().optional().describe("A tool whose definition has changed needs approval before it runs."),
  secretArgs: z
    .record(z.string(), texts)
    .optional()
    .describe("By tool glob: the arguments in which a lease may be redeemed."),
  oauth: z
    .object({
      clientId: z.string().optional().describe("For an issuer that does not register clients by itself."),
      clientSecret: z.string().optional().describe("That client's secret, if it has one."),
      scopes: texts.optional().describe("The scopes to ask for. Default: those that the server names."),
      callbackPort: z
        .int()
        .min(1)
        .max(65_535)
        .optional()
        .describe("The loopback port that the client was registered with."),
    })
    .optional()
    .describe("For `spine login`."),
  sandbox: z
    .union([z.boolean(), sandboxRulesSchema])
    .optional()
    .describe("Confines its program: `true`, or the `read`, `write` and `network` lists that widen that."),
  shared: z.boolean().optional().describe("One running instance for all users."),
});

const servers = z.record(z.string(), serverSchema).default({});

const POLICY_RULES = ["allow", "ask", "ask_writes", "deny"] as const;
export type PolicyRule = (typeof POLICY_RULES)[number];

const rule = z
  .string()
  .transform((text) =>
    text
      .trim()
      .toLowerCase()
      .replace(/^ask[- ]?writes$/, "ask_writes"),
  )
  .pipe(z.enum(POLICY_RULES))
  .meta({ examples: [...POLICY_RULES] });

const policy = z.record(z.string(), rule).default({});

const projectSchema = z.object({
  mcpServers: servers.describe("Servers for this project only. They win a name clash."),
  policy: policy.describe("Rules for this project only."),
  conversations: z
    .boolean()
    .optional()
    .describe("`false` leaves out the chats of this project, or of all under this folder."),
});

const serviceSchema = z.object({
  health: z.string().min(1).describe("A URL that answers GET with a 2xx status while the service is well."),
  headers: textMap.optional().describe("Sent with every probe."),
  tags: texts.optional().describe("Words that `registry_discover` matches."),
  latencyLimitMs: z.int().positive().optional().describe("Slower than this counts as degraded."),
});

const triggerSchema = z
  .object({
    on: z.string().min(1).optional().describe("A glob of event types, such as `service.down`."),
    schedule: z.string().min(1).optional().describe("A cron pattern, such as `0 9 * * MON-FRI`."),
    timezone: z.string().optional().describe("For `schedule`, such as `Europe/Berlin`. Default: the machine's."),
    workflow: z.string().min(1).describe("A built-in workflow, or one that the home's owner has saved."),
    tools: texts.describe("Globs: the only tools that its steps may use."),
    inputs: z
      .record(z.string(), z.unknown())
      .optional()
      .describe("Templates may read `event`. Default: the event's fields of the same names."),
  })
  .refine(({ on, schedule }) => !on !== !schedule, 'A trigger needs either "on" or "schedule"');

const ssoSchema = z.object({
  issuer: z.string().trim().min(1).describe("The address of an OpenID Connect provider."),
  clientId: z.string().trim().min(1).describe("The id of the hub's application there."),
  clientSecret: z.string().trim().optional().describe("Its secret, if it has one."),
  name: z.string().min(1).optional().describe("What the sign-in button calls the provider."),
  allow: z
    .object({
      domains: texts.default([]).describe("Anyone with a verified email address at one of these."),
      emails: texts.default([]).describe("Anyone with one of these addresses, verified."),
      groups: texts.default([]).describe("Anyone in one of these groups at the provider."),
      everyone: z.boolean().default(false).describe("Anyone whom the provider signs in."),
    })
    .prefault({}),
  groupsClaim: z.string().min(1).optional().describe("The claim that names a person's groups on this hub."),
  scopes: texts.optional().describe("Default: `email`, `profile` and, where it is offered and needed, `groups`."),
  days: z
    .number()
    .positive()
    .default(30)
    .describe("Days until a sign-in ends, with each token and grant that came of it."),
});

export const configSchema = z.object({
  $schema: z.string().optional(),
  mcpServers: servers.describe("The servers behind Spine, in the shape that clients use."),
  projects: z.record(z.string(), projectSchema).default({}).describe("Settings by project path."),
  services: z.record(z.string(), serviceSchema).default({}).describe("HTTP services that are only watched."),
  teamHub: z
    .string()
    .optional()
    .describe("The server that is your team's Spine. The team's memories are saved and recalled there."),
  list: texts.optional().describe("Globs: the tools that `tools/list` shows. Default: Spine's main tools."),
  policy: policy.describe("By tool glob: `allow` (the default), `ask`, `ask_writes` or `deny`."),
  onePassword: z
    .object({
      url: z.string().min(1).describe("The address of a 1Password Connect server. Default: `OP_CONNECT_HOST`."),
      token: z.string().min(1).describe("Its access token. Default: `OP_CONNECT_TOKEN`."),
    })
    .partial()
    .optional(),
  serve: z
    .object({
      publicUrl: z.string().optional().describe("The address at which others reach `spine serve`, behind a proxy."),
      allowedHosts: texts.default([]).describe("Further names that the Host header may hold."),
      allowedOrigins: texts.default([]).describe("The origins of web pages that may call it."),
      clientDocuments: z
        .boolean()
        .default(true)
        .describe("`false` makes OAuth clients register, for a hub that cannot fetch their metadata documents."),
      clientDocumentHosts: texts
        .default([])
        .describe("Hosts that such a document may come from although they are not public."),
    })
    .prefault({}),
  sso: ssoSchema.optional(),
  llm: z
    .object({
      url: z.string().min(1).describe("The base URL of an OpenAI-compatible server, such as Ollama's."),
      key: z.string().optional().describe("Its API key, if it needs one."),
      model: z.string().optional().describe("The chat model."),
      embeddingModel: z.string().optional().describe("Adds ranking by meaning to recall."),
    })
    .optional(),
  files: z
    .object({
      allow: texts.default([]).describe("Folders that tools may read, beside the project."),
      allowHosts: texts.default([]).describe("Hosts that a `url` argument may name although they are not public."),
    })
    .prefault({}),
  notion: z
    .object({
      token: z.string().min(1).describe("The secret of an internal integration."),
      url: z.string().min(1).optional().describe("Default: `https://api.notion.com`."),
    })
    .optional(),
  github: z
    .object({
      appId: z.union([z.int().positive(), z.string().min(1)]).describe("The App's id, or its client id."),
      privateKey: z.string().min(1).describe("Its private key, in PEM."),
      webhookSecret: z.string().min(1).optional().describe("Without it, webhooks are refused."),
      url: z.string().min(1).optional().describe("The REST API. Default: `https://api.github.com`."),
    })
    .optional(),
  simplefin: z
    .object({ url: z.string().min(1).describe("A SimpleFIN server that may be used although it is not public.") })
    .optional(),
  triggers: z.array(triggerSchema).default([]).describe("Workflows to run on an event or a schedule."),
  conversations: z
    .object({
      enabled: z.boolean().default(false).describe("Reads the chats that this machine's clients keep."),
      excludeClients: z.array(z.enum(CHAT_CLIENTS)).default([]).describe("Clients whose chats are left out."),
      folders: z
        .partialRecord(z.enum(CHAT_CLIENTS), texts)
        .default({})
        .describe("By client: its folders, where they are not in the usual place."),
      network: z.boolean().default(false).describe("Lets the owner's tokens read conversations."),
    })
    .prefault({}),
  retention: z
    .object({
      sessionDays: z.number().positive().default(90).describe("Days that a session is kept after its last use."),
      patternDays: z.number().positive().default(30).describe("Days that models and experiences are kept."),
    })
    .prefault({}),
  limits: z
    .object({
      resultChars: z.int().min(500).default(40_000).describe("Longer results are paged over MCP."),
      requestsPerMinute: z.int().positive().default(6000).describe("For each token, over the network."),
    })
    .prefault({}),
});

export type ServerEntry = z.output<typeof serverSchema>;
export type ServiceEntry = z.output<typeof serviceSchema>;
export type TriggerEntry = z.output<typeof triggerSchema>;
export type SsoSettings = z.output<typeof ssoSchema>;
export type Config = z.output<typeof configSchema>;

export function configJsonSchema(): object {
  return {
    ...z.toJSONSchema(configSchema, { io: "input", target: "draft-7" }),
    allowComments: true,
    allowTrailingCommas: true,
  };
}
