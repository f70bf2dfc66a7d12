import { configFolder, stateFile, userSettingsFile } from "./claude-code-files.ts";
import { limits } from "./claude-code-limits.ts";
import { type Client, type Guard, listInProject, type Place } from "./client.ts";
import { commonFields, respell } from "./entries.ts";

function guard(place: Place, commands: string[], home: string): Guard {
  // An absolute path starts with two slashes there, and a drive is written `/c`.
  const path = home.replace(/^(\w):/, (_drive, letter) => `/${letter.toLowerCase()}`).replaceAll("\\", "/");
  const shell = commands.flatMap((command) => [`Bash(spine ${command}:*)`, `Bash(*spine.js ${command}*)`]);
  const rules = [...shell, `Read(/${path}/**)`, `Edit(/${path}/**)`];
  return { file: userSettingsFile(place), path: ["permissions", "deny"], rules };
}

export const claudeCode: Client = {
  id: "claude-code",
  title: "Claude Code",
  spellings: ["claudecli", "cc"],
  headersKey: "headers",
  marks: (place) => [stateFile(place), configFolder(place)],
  userList: (place) => ({ file: stateFile(place), path: ["mcpServers"] }),
  projectLists: (place, drafts) => [
    ...Object.keys(drafts.object(stateFile(place), ["projects"])).map((project) => ({
      file: stateFile(place),
      path: ["projects", project, "mcpServers"],
      project,
    })),
    ...listInProject(place, ".mcp.json", "mcpServers"),
  ],
  // It names the project itself, in CLAUDE_PROJECT_DIR.
  ownFields: () => ({ type: "stdio" }),
  translate: ({ raw }) =>
    respell(commonFields(raw), (inner) => (/^[A-Za-z_]\w*(:-.*)?$/s.test(inner) ? `\${${inner}}` : undefined)),
  limits,
  guard,
};
