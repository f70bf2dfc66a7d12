import { existsSync } from "node:fs";
import { isPath } from "../../../../core/caller.ts";
import { noteOn } from "../../../../features/archive/notes.ts";
import type { Renames } from "../../../../features/archive/projects.ts";
import type { Manifest } from "../../../../features/archive/records.ts";
import { projectName } from "../../bridge/project-name.ts";
import { absolutePath } from "../../home.ts";
import { isRemote } from "../../is-remote.ts";
import { projectAt } from "../../project.ts";
import { usageError } from "../setup/questions.ts";

const isHere = (name: string): boolean => isPath(name) && existsSync(absolutePath(name));
const networkName = (path: string): Promise<string> => projectName(projectAt(path), process.env);

/** What the hub calls the project in a folder of this machine. Any other name stands as it is. */
async function nameOnHub(name: string): Promise<string> {
  if (!isHere(name)) return name;
  return isRemote() ? networkName(name) : projectAt(name).id;
}

async function foundHere({ projects, folders, stamp }: Manifest): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  if (isRemote()) for (const path of projects.filter(isHere)) found.set(path, await networkName(path));
  // Only from a host without folders: the backup of a shared hub keeps the names that its clients use.
  else if (stamp !== null)
    for (const path of [...folders, process.cwd()].filter(isHere))
      found.set(await networkName(path), projectAt(path).id);
  return found;
}

/** `given` holds the `OLD=NEW` of each `--project`. The notes name the projects that nothing here leads to. */
export async function planRenames(manifest: Manifest, given: string[]): Promise<{ renames: Renames; notes: string[] }> {
  const { projects, stamp } = manifest;
  const names = await foundHere(manifest);
  for (const pair of given) {
    const from = projects.find((name) => pair.startsWith(`${name}=`) && pair !== `${name}=`);
    if (from === undefined)
      usageError(
        `--project takes OLD=NEW, where OLD is one of the archive's projects: ${projects.join(", ") || "none"}.`,
      );
    const to = pair.slice(from.length + 1);
    names.set(from, await nameOnHub(to.startsWith(".") ? absolutePath(to) : to));
  }
  const isStranded = (name: string): boolean => (isPath(name) ? !isHere(name) : stamp !== null && !isRemote());
  return {
    renames: [...names].filter(([from, to]) => from !== to && projects.includes(from)),
    notes: noteOn(
      projects.filter((name) => !names.has(name) && isStranded(name)),
      (list) =>
        `No folder here was found for these projects: ${list}. To recall one's memories in a folder, restore again with --project OLD=FOLDER.`,
    ),
  };
}
