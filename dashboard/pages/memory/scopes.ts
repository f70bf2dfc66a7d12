import { projectName } from "../../ui/format.ts";

/** As `memory_list` names them. */
export interface Scopes {
  scopes?: string[];
  projects?: string[];
}

const SHARED: Record<string, string> = { global: "All your chats", team: "Everyone on this hub" };

/** A project is shown by its folder's name, unless another has the same. */
export function scopeLabel(scope: string, { scopes = [], projects = [] }: Scopes): string {
  if (Object.hasOwn(SHARED, scope)) return SHARED[scope] as string;
  if (!projects.includes(scope)) return scope;
  const twin = [...scopes, ...projects].some((other) => other !== scope && projectName(other) === projectName(scope));
  return `Project ${twin ? scope : projectName(scope)}`;
}

/** What to show for each of these scopes: the two shared ones first, then the projects, then the rest. */
export function scopeChoices(wanted: string[], known: Scopes): Record<string, string> {
  const ordered = [...Object.keys(SHARED), ...(known.projects ?? []), ...wanted].filter((one) => wanted.includes(one));
  return Object.fromEntries(ordered.map((scope) => [scope, scopeLabel(scope, known)]));
}

/** Every scope that a new memory can go to. */
export const writableScopes = ({ scopes = [], projects = [] }: Scopes): string[] => [
  ...Object.keys(SHARED),
  ...projects,
  ...scopes,
];
