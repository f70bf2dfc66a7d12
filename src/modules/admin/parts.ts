import * as z from "zod";
import type { Services } from "../../core/feature.ts";
import type { ToolRegistry } from "../../pipeline/tool-registry.ts";
import type { HealthFeature, ServerControl } from "../gateway/index.ts";
import type { ApprovalsFeature, Chronicle, VaultFeature } from "../security/index.ts";

export interface AdminPorts {
  toolRegistry: ToolRegistry;
  approvals: Pick<ApprovalsFeature, "verdictUnder" | "isAllowed" | "isDenied">;
  chronicle: Chronicle;
  health: HealthFeature;
  servers: ServerControl;
  vault: VaultFeature;
}

export type AdminParts = Services & AdminPorts;

export const forPeople = { group: "dashboard", admin: true, history: "none" } as const;

/** Names one entry of the config. */
export const slot = z.object({
  name: z.string().min(1),
  project: z.string().optional().describe("A key of `projects`, for that project's own server"),
});

export type Slot = z.output<typeof slot>;

/** Where a project's servers and policy are in the config. */
export const sectionOf = (project: string | undefined): string[] =>
  project === undefined ? [] : ["projects", project];

export const configView = z.object({
  text: z.string(),
  version: z.string().describe("For config_replace"),
  usable: z.boolean().describe("False while a problem keeps the whole file from being read"),
  problems: z.array(z.object({ line: z.int(), message: z.string() })),
});

export const server = slot.extend({
  type: z.string().optional().describe("Its transport, or `service` if it is only watched. Absent when disabled"),
  client: z.string().optional().describe("The client whose own entry starts it"),
  status: z.enum(["healthy", "degraded", "down", "idle", "disabled"]),
  latency_ms: z.number().nullish(),
  breaker: z.string().optional(),
  tool_count: z.int().optional(),
  last_error: z.string().nullish(),
  last_error_at: z.string().optional(),
  next_attempt: z.string().nullish(),
  output: z.array(z.string()).describe("Its last lines on stderr, from whichever process ran it last"),
});

export type ServerView = z.input<typeof server>;

export const serverCheck = z.object({
  running: z.boolean(),
  starting: z.boolean().optional().describe("It has neither answered nor failed yet"),
  tools: z.int().optional().describe("How many it has"),
  error: z.string().optional(),
});

export type ServerCheck = z.input<typeof serverCheck>;

export const toolAction = z.enum(["allow", "ask", "deny"]);

export const serverTool = z.object({
  name: z.string().describe("Its name at its server"),
  tool: z.string().describe("The name that Spine shows"),
  description: z.string(),
  annotations: z.record(z.string(), z.unknown()),
  on: z.boolean(),
  action: toolAction.describe("What policy does with a call"),
});

export type ServerTool = z.input<typeof serverTool>;

export const clientView = z.object({
  id: z.string(),
  title: z.string(),
  found: z.boolean().describe("It is installed on this machine"),
  connected: z.boolean().describe("It has Spine's own entry, and so every server of Spine's config"),
  hooks: z.boolean().optional().describe("Absent for a client that has none"),
  servers: z.array(z.object({ name: z.string(), wrapped: z.boolean() })).describe("Its own entries"),
  problem: z.string().optional(),
});

export type ClientView = z.input<typeof clientView>;

export const clientRequest = z.object({
  client: z
    .string()
    .regex(/^\w[\w -]*$/, "give the name of a client")
    .describe("An id from client_list"),
  dry_run: z.boolean().optional().describe("Only say what would change"),
  version: z.string().optional().describe("From a dry run: refuses to do anything but what that showed"),
});

export const clientChange = z.object({
  changed: z.boolean(),
  steps: z.array(z.object({ action: z.string(), text: z.string() }).loose()),
  files: z.array(z.string()).describe("Those that it changes"),
  backups: z.array(z.string()),
  version: z.string(),
});

export type ClientChange = z.input<typeof clientChange>;
