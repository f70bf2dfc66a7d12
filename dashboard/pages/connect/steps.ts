/** One thing to do, and the text to copy for it. */
export interface Step {
  say: string;
  copy?: string;
}

/** Without a token, the client signs in through the browser. */
type Steps = (url: string, token: string | undefined) => Step[];

/** It differs from "spine", which is the name of a Spine on the person's own computer. */
const NAME = "spine-team";
const RUN = "Run this in a terminal.";

const bearer = (token: string): string => `Bearer ${token}`;
const headers = (token: string | undefined): object => (token ? { headers: { Authorization: bearer(token) } } : {});
const entry = (section: string, server: object): string => JSON.stringify({ [section]: { [NAME]: server } }, null, 2);

function addCommand(program: string, url: string, token: string | undefined): Step {
  const header = token ? ` --header "Authorization: ${bearer(token)}"` : "";
  return { say: RUN, copy: `${program} mcp add --scope user --transport http ${NAME} ${url}${header}` };
}

export const CLIENTS: Record<string, Steps> = {
  "Claude Code": (url, token) => [
    addCommand("claude", url, token),
    token
      ? { say: "Start Claude Code, or check with this.", copy: "claude mcp list" }
      : { say: "Sign in, and then start Claude Code.", copy: `claude mcp login ${NAME}` },
  ],
  "Claude Desktop or claude.ai": (url, token) => [
    { say: "Under Connectors, add a custom connector with this address. It must be on the Internet.", copy: url },
    token
      ? { say: "Press Connect, and paste this token into the page that opens.", copy: token }
      : { say: "Press Connect, and sign in on the page that opens." },
  ],
  Codex: (url, token) => [
    token
      ? {
          say: "Add this to ~/.codex/config.toml.",
          copy: `[mcp_servers.${NAME}]\nurl = "${url}"\nhttp_headers = { Authorization = "${bearer(token)}" }`,
        }
      : { say: `${RUN} Sign in on the page that opens.`, copy: `codex mcp add ${NAME} --url ${url}` },
    { say: "Start Codex." },
  ],
  Cursor: (url, token) => [
    { say: "Add this to ~/.cursor/mcp.json.", copy: entry("mcpServers", { url, ...headers(token) }) },
    { say: token ? "Open Cursor." : `In Cursor's MCP settings, connect ${NAME}, and sign in on the page that opens.` },
  ],
  "VS Code": (url, token) => [
    {
      say: 'Run the command "MCP: Open User Configuration", and add this.',
      copy: entry("servers", { type: "http", url, ...headers(token) }),
    },
    { say: `Press Start above the entry${token ? "" : ", and sign in on the page that opens"}.` },
  ],
  "Gemini CLI": (url, token) => [
    addCommand("gemini", url, token),
    token
      ? { say: "Start Gemini CLI." }
      : { say: "Start Gemini CLI, and sign in with this.", copy: `/mcp auth ${NAME}` },
  ],
  opencode: (url, token) => [
    {
      say: "Add this to ~/.config/opencode/opencode.json.",
      copy: entry("mcp", { type: "remote", url, ...headers(token) }),
    },
    token
      ? { say: "Start opencode." }
      : { say: "Sign in, and then start opencode.", copy: `opencode mcp auth ${NAME}` },
  ],
  "Another client": (url, token) => [
    { say: "Add an MCP server over Streamable HTTP, with this address.", copy: url },
    token
      ? { say: "Have it send this header.", copy: `Authorization: ${bearer(token)}` }
      : { say: "Sign in on the page that it opens." },
  ],
};
