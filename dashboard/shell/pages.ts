import type { FunctionComponent } from "preact";
import type { PAGES } from "../../src/core/dashboard-pages.ts";
import { isMember, may, ownerMay } from "../api/account.ts";
import { Approvals } from "../pages/access/approvals.tsx";
import { Audit } from "../pages/access/audit.tsx";
import { Secrets } from "../pages/access/secrets.tsx";
import { Settings } from "../pages/access/settings.tsx";
import { Tokens } from "../pages/access/tokens.tsx";
import { Cases } from "../pages/cases/cases.tsx";
import { Clients } from "../pages/clients/clients.tsx";
import { Connect } from "../pages/connect/connect.tsx";
import { Conversations } from "../pages/conversations/conversations.tsx";
import { Memory } from "../pages/memory/memory.tsx";
import { Overview } from "../pages/overview/overview.tsx";
import { Patterns } from "../pages/patterns/patterns.tsx";
import { Servers } from "../pages/servers/servers.tsx";
import { Sessions } from "../pages/sessions/sessions.tsx";
import { Tools } from "../pages/tools/tools.tsx";
import { Users } from "../pages/users/users.tsx";
import { Workflows } from "../pages/workflows/workflows.tsx";
import type { Route } from "../state/route.ts";

export interface PageEntry {
  name: string;
  /** Its name in the menu, where that is not the name in its address. */
  label?: string;
  view: FunctionComponent<Route>;
  group: string;
  /** The page is hidden from a token that may not use this tool. */
  needs?: string;
  /** The page is also hidden from every user but the owner. */
  ownerOnly?: true;
  /** An SVG path on a 16 by 16 grid. */
  icon: string;
}

const ENTRIES: Record<(typeof PAGES)[number], Omit<PageEntry, "name">> = {
  overview: { view: Overview, group: "Activity", needs: "call_statistics", icon: "M1.5 8h3l2-5 3 10 2-5h3" },
  sessions: {
    view: Sessions,
    group: "Activity",
    needs: "session_list",
    icon: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
  },
  approvals: {
    view: Approvals,
    group: "Activity",
    needs: "approval_list",
    icon: "M8 2l5 2v4c0 3-2 5-5 6-3-1-5-3-5-6V4zM6 8l1.5 1.5L10 6.5",
  },
  servers: {
    view: Servers,
    group: "Gateway",
    needs: "services_status",
    icon: "M2.5 3h11v4h-11zM2.5 9h11v4h-11zM5 5h.1M5 11h.1",
  },
  clients: {
    view: Clients,
    group: "Gateway",
    needs: "client_list",
    ownerOnly: true,
    icon: "M3 3.5h10v7H3zM1.5 13h13",
  },
  tools: { view: Tools, group: "Gateway", icon: "M3 4.5 6.5 8 3 11.5M8.5 12H13" },
  workflows: {
    view: Workflows,
    group: "Gateway",
    needs: "workflow_status",
    icon: "M2 2.5h5v4H2zM9 9.5h5v4H9zM4.5 6.5v5H9",
  },
  conversations: {
    view: Conversations,
    group: "Knowledge",
    needs: "conversation_list",
    ownerOnly: true,
    icon: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  },
  memory: { view: Memory, group: "Knowledge", needs: "memory_recall", icon: "M4 2.5h8V14l-4-3-4 3z" },
  patterns: {
    view: Patterns,
    group: "Knowledge",
    needs: "neural_patterns",
    icon: "M2 12l4-4 2.5 2.5L14 5M10.5 5H14v3.5",
  },
  cases: { view: Cases, group: "Knowledge", needs: "case_list", icon: "M2 5h12v8H2zM6 5V3h4v2M2 9h12" },
  secrets: {
    view: Secrets,
    group: "Control",
    needs: "secret_list",
    icon: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  },
  users: {
    view: Users,
    group: "Control",
    needs: "user_list",
    ownerOnly: true,
    icon: "M6 3a2.3 2.3 0 1 0 0 4.6A2.3 2.3 0 0 0 6 3M1.8 13.5a4.2 3.8 0 0 1 8.4 0M10.5 3.2a2.3 2.3 0 0 1 0 4.2M12 10a3.8 3.8 0 0 1 2.2 3.5",
  },
  tokens: {
    view: Tokens,
    label: "Access tokens",
    group: "Control",
    needs: "token_list",
    icon: "M5 8a3 3 0 1 0 0 6 3 3 0 0 0 0-6M7.2 8.8 13.5 2.5M11 5l2 2",
  },
  audit: { view: Audit, group: "Control", needs: "audit_query", icon: "M3.5 2h9v12h-9zM6 5.5h4M6 8h4M6 10.5h2" },
  settings: {
    view: Settings,
    group: "Control",
    needs: "config_read",
    ownerOnly: true,
    icon: "M2 5h12M2 11h12M6 3v4M10.5 9v4",
  },
};

const CONNECT: PageEntry = {
  name: "connect",
  view: Connect,
  group: "Yours",
  icon: "M6 2v3M10 2v3M4 5h8v3a4 4 0 0 1-8 0zM8 12v2.5",
};
const MEMBER_MENU = ["connect", "approvals", "servers", "secrets", "memory", "sessions"];

/** The pages that the token may use. The first is the one to start on. */
export function usablePages(): PageEntry[] {
  const pages = Object.entries(ENTRIES)
    .filter(([, { needs, ownerOnly }]) => !needs || (ownerOnly ? ownerMay : may)(needs))
    .map(([name, entry]) => ({ name, ...entry }));
  // The overview is about running the hub.
  return isMember() ? [CONNECT, ...pages.filter(({ name }) => name !== "overview")] : pages;
}

/** A member's menu has only what is theirs to look after. A link from there, as to a workflow's run, still opens. */
export function menuOf(pages: PageEntry[]): PageEntry[] {
  if (!isMember()) return pages;
  const listed = MEMBER_MENU.flatMap((name) => pages.filter((page) => page.name === name));
  return listed.map((page) => ({ ...page, group: CONNECT.group }));
}
