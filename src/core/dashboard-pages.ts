/** The pages that `spine ui` and `dashboard_open` can name. The dashboard has one for each. */
export const PAGES = [
  "overview",
  "servers",
  "clients",
  "tools",
  "sessions",
  "conversations",
  "memory",
  "patterns",
  "workflows",
  "cases",
  "approvals",
  "secrets",
  "users",
  "tokens",
  "audit",
  "settings",
] as const;

type Page = (typeof PAGES)[number];

/** What a hint may send a person to a terminal or an editor for, and the page that does the same. */
const SAME_AS: [RegExp, Page][] = [
  [/`spine (approv|deny|grants)/, "approvals"],
  [/`spine secret (set|list|get|rm)/, "secrets"],
  [/`spine (status|doctor|login|pins)/, "servers"],
  [/`spine (call|secret reset)/, "tools"],
  [/config\.json|\b(its|the) entry\b/, "settings"],
];

const OFFER = " With no terminal: dashboard_open, page ";

/** Advice that someone who has only Claude Desktop can follow too. */
export function offeringDashboard(advice: string): string {
  const pages = SAME_AS.filter(([named]) => named.test(advice)).map(([, page]) => `"${page}"`);
  return pages.length === 0 || advice.includes("dashboard_open") ? advice : `${advice}${OFFER}${pages.join(" and ")}.`;
}

/** For a person who is at a terminal, or on the dashboard already. */
export function withoutOffer(advice: string): string {
  return advice.split(OFFER)[0] as string;
}
