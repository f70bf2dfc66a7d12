import type { Project } from "../caller.ts";
import type { Host } from "../host/host.ts";
import type { Config, ServerEntry } from "./schema.ts";

/** The keys of the config's `projects` that mean this project, in the order of the file. */
export function projectKeys({ machine }: Host, projects: object, project: Project | undefined): string[] {
  if (!project) return [];
  // On this machine, a key may still spell the path that its project has left to another.
  const isNamed = (key: string): boolean => key === project.id && !(machine && project.folder);
  return Object.keys(projects).filter((key) => isNamed(key) || machine?.projectId(key) === project.id);
}

/** Every server's entry, with the key of the project that it is for, if any. */
export function allEntries({ mcpServers, projects }: Config): { name: string; project?: string; entry: ServerEntry }[] {
  return [
    ...Object.entries(mcpServers).map(([name, entry]) => ({ name, entry })),
    ...Object.entries(projects).flatMap(([project, own]) =>
      Object.entries(own.mcpServers).map(([name, entry]) => ({ name, project, entry })),
    ),
  ];
}
