import { SpineError } from "../../core/errors.ts";
import type { Services } from "../../core/feature.ts";
import { tooLarge } from "../../core/limits.ts";
import { requireNamedVersion } from "../../core/versions.ts";
import { newId } from "../../lib/ids.ts";
import { parseExact, stringifyExact } from "../../lib/json/exact-json.ts";
import { clip } from "../../lib/json/json.ts";
import { didYouMean } from "../../lib/nearest.ts";
import { BUILT_IN } from "./built-in.ts";
import type { SavedWorkflow } from "./language/definition.ts";
import { MAX, workflowName } from "./limits.ts";

/** Stores each user's saved workflows, and serves them together with the built-in ones. */
export class WorkflowStore {
  constructor(private readonly services: Services) {}

  all(user: string): SavedWorkflow[] {
    const sql = "SELECT definition FROM workflows WHERE user = ? ORDER BY name";
    const rows = this.services.host.db.all<{ definition: string }>(sql, user);
    return [...BUILT_IN, ...rows.map(({ definition }) => parseExact<SavedWorkflow>(definition))];
  }

  /** Returns a text that changes whenever any process changes the user's workflows. It is empty when there are none. */
  version(user: string): string {
    const sql = "SELECT group_concat(version) AS versions FROM workflows WHERE user = ?";
    return this.services.host.db.get<{ versions: string | null }>(sql, user)?.versions ?? "";
  }

  require(user: string, given: string): SavedWorkflow {
    const name = workflowName(given);
    const sql = "SELECT definition FROM workflows WHERE user = ? AND name = ?";
    const row = this.services.host.db.get<{ definition: string }>(sql, user, name);
    const found = BUILT_IN.find((one) => one.name === name) ?? (row && parseExact(row.definition));
    if (found) return found;
    const known = this.all(user).map((one) => one.name);
    throw new SpineError("not_found", `No workflow is named "${clip(given, 80)}".${didYouMean(name, known)}`, {
      hint: "workflow_status lists the saved workflows.",
    });
  }

  /** It is new at each save. A built-in workflow has none. */
  versionOf(user: string, name: string): string | undefined {
    const sql = "SELECT version FROM workflows WHERE user = ? AND name = ?";
    return this.services.host.db.get<{ version: string }>(sql, user, name)?.version;
  }

  /** Returns whether it replaced a workflow of the same name. With `replaces`, it replaces no other version. */
  save(user: string, workflow: SavedWorkflow, replaces?: string): boolean {
    const { host, events } = this.services;
    const { name } = workflow;
    return host.db.transaction(() => {
      requireNamedVersion("workflow", name, replaces, this.versionOf(user, name));
      const replaced = this.#delete(user, name);
      if (host.db.all("SELECT 1 FROM workflows WHERE user = ?", user).length >= MAX.savedByUser)
        throw tooLarge("The number of saved workflows", String(MAX.savedByUser), "workflow_delete removes one.");
      const version = newId("v", host.clock.now());
      host.db.run("INSERT INTO workflows VALUES (?, ?, ?, ?)", user, name, version, stringifyExact(workflow));
      events.publish("workflow.saved", { name }, user);
      return replaced;
    });
  }

  remove(user: string, given: string): string {
    const { host, events } = this.services;
    return host.db.transaction(() => {
      const { name } = this.require(user, given);
      this.#delete(user, name);
      events.publish("workflow.deleted", { name }, user);
      return name;
    });
  }

  #delete(user: string, name: string): boolean {
    if (BUILT_IN.some((one) => one.name === name))
      throw new SpineError("conflict", `${name} is built in, and cannot be changed.`, { hint: "Use another name." });
    const sql = "DELETE FROM workflows WHERE user = ? AND name = ? RETURNING 1";
    return this.services.host.db.get(sql, user, name) !== undefined;
  }
}
