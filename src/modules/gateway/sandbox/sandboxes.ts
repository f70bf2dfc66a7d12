import * as z from "zod";
import { type Caller, isPath, OWNER } from "../../../core/caller.ts";
import { projectKeys } from "../../../core/config/projects.ts";
import { type SandboxRules, sandboxRulesSchema } from "../../../core/config/sandbox.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { REFUSAL_KINDS } from "../../../core/host/sandbox.ts";
import { requireOwner } from "../../../core/oversight.ts";
import { requireVersion, versionOf } from "../../../core/versions.ts";
import { clip } from "../../../lib/json/json.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import type { ApprovalsFeature, Chronicle } from "../../security/index.ts";
import { ownNameOf, type SandboxSlot, type ServerSpec } from "../lifecycle/specs.ts";
import type { VisibleServers } from "../lifecycle/visible-servers.ts";
import type { WrappedServers } from "../wrapped/wrapped-servers.ts";
import { hostRequestIn } from "./monitor.ts";
import { RefusalLog } from "./refusal-log.ts";
import { decidingSlot, entryAt, rulesAt, withRules } from "./settings.ts";

export const sandboxShape = z.object({
  name: z.string(),
  client: z.string().optional().describe("The client whose own entry starts it"),
  rules: sandboxRulesSchema.required().nullable().describe("Null when it runs without a sandbox"),
  version: z.string(),
  refused: z.array(z.object({ kind: z.enum(REFUSAL_KINDS), target: z.string(), at: z.string() })),
});

export type SandboxView = z.output<typeof sandboxShape>;

export interface SandboxChange extends Partial<SandboxRules> {
  name: string;
  project?: string;
  enabled: boolean;
  /** The lists replace the entry's own, rather than add to them. */
  replace: boolean;
  /** The name is that of a wrapped server, even if no client has started it yet. */
  wrapped: boolean;
  version?: string;
}

/** Shows and changes the sandboxes of local servers, for the home's owner. */
export class Sandboxes {
  readonly refusals: RefusalLog;

  constructor(
    private readonly services: Services,
    private readonly chronicle: Chronicle,
    private readonly approvals: Pick<ApprovalsFeature, "withdraw">,
    private readonly visibleServers: VisibleServers,
    private readonly wrappedServers: WrappedServers,
  ) {
    this.refusals = new RefusalLog(services.host);
  }

  list(person: Caller, project?: string): SandboxView[] {
    requireOwner(person);
    return this.#specs(this.#inProject(person, project)).flatMap((spec) => {
      if (!spec.target.command) return [];
      const rules = (spec.sandbox && rulesAt(this.services.host, spec.sandbox.slot)) ?? null;
      const refused = rules ? this.refusals.of(ownNameOf(spec)) : [];
      return { name: spec.name, client: spec.wrapped?.client, rules, version: versionOf(rules), refused };
    });
  }

  change(person: Caller, change: SandboxChange): SandboxRules | null {
    requireOwner(person);
    const { host } = this.services;
    return host.db.transaction(() => {
      const slot = this.#slotOf(this.#inProject(person, change.project), change);
      requireVersion("the sandbox", change.version, versionOf(rulesAt(host, slot) ?? null));
      if (!change.enabled) this.#write(slot, undefined);
      else this.#widen(slot, change.replace ? undefined : rulesAt(host, slot), change);
      return rulesAt(host, slot) ?? null;
    });
  }

  /** Writes a host that is always allowed into its server's entry. False for a subject that is about no host. */
  keepApproved(subject: string): boolean {
    const request = hostRequestIn(subject);
    if (!request) return false;
    const { destination, ...slot } = request;
    // An answer must not turn on a sandbox that was turned off since the question.
    const rules = rulesAt(this.services.host, slot);
    if (rules) this.#widen(slot, rules, { network: [destination] });
    return true;
  }

  #widen(slot: SandboxSlot, present: SandboxRules | undefined, added: Partial<SandboxRules>): void {
    const both = (key: keyof SandboxRules): string[] => [...(present?.[key] ?? []), ...(added[key] ?? [])];
    const rules = { read: both("read"), write: both("write"), network: both("network") };
    this.#write(slot, rules);
    for (const id of this.refusals.forget(slot.name, Object.values(rules).flat())) this.approvals.withdraw(id);
  }

  #write(slot: SandboxSlot, rules: SandboxRules | undefined): void {
    const { host, events } = this.services;
    const text = withRules(host, slot, rules);
    if (text === host.config.text()) return;
    const what = { change: rules ? "sandbox_set" : "sandbox_removed", server: slot.name, project: slot.project };
    this.chronicle.append({ user: OWNER, type: "config.changed", data: { ...what, ...rules } });
    events.publish("config.changed", what, OWNER);
    host.config.replace(text);
  }

  #inProject(person: Caller, project: string | undefined): Caller {
    if (project === undefined) return person;
    const folder = isPath(project) ? this.services.host.machine?.projectId(project) : undefined;
    return { ...person, project: { id: folder ?? project, folder } };
  }

  /** Outside a project, the wrapped servers of all projects count. */
  #specs(caller: Caller): ServerSpec[] {
    const elsewhere = (caller.project ? [] : this.wrappedServers.inAnyProject()).flatMap(({ project: id, key }) =>
      this.visibleServers.allSpecs({ ...caller, project: { id } }).filter((spec) => spec.key === key),
    );
    return [...this.visibleServers.allSpecs(caller), ...elsewhere];
  }

  #slotOf(caller: Caller, { name: given, enabled, wrapped }: SandboxChange): SandboxSlot {
    const { host } = this.services;
    const specs = this.#specs(caller);
    const spec = specs.find(({ name }) => name === given);
    if (spec?.unreadable) throw spec.problem;
    if (spec?.sandbox) return spec.sandbox.slot;
    const name = spec ? ownNameOf(spec) : given;
    const keys = projectKeys(host, host.config.current().config.projects, caller.project);
    const slot = decidingSlot(host, name, keys, spec?.wrapped !== undefined);
    if (!slot && !spec && !wrapped && !this.wrappedServers.names().includes(name)) {
      const names = specs.map((one) => one.name);
      throw new SpineError("not_found", `No server is named "${clip(name, 100)}".${didYouMean(name, names)}`, {
        hint: "`spine status` lists them. For a project's own server, run this in that project.",
      });
    }
    const { url, openapi } = { ...spec?.target, ...entryAt(host, slot ?? { name }) };
    if (enabled && (url || openapi))
      throw new SpineError("validation", `Server "${name}" is remote, so there is no program to confine.`, {
        hint: "A sandbox is for a server with a command.",
      });
    return slot ?? { name };
  }
}
