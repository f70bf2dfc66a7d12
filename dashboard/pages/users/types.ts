export interface UserView {
  name: string;
  status: "active" | "invited" | "disabled";
  groups: string[];
  claimed_groups: string[];
  tokens: number;
  added_at: string;
  last_seen: string | null;
}

export interface GroupView {
  name: string;
  servers: string[];
  tools: string[];
  members: string[];
  version: string;
  warnings: string[];
}

export interface Invitation {
  user: string;
  code: string;
  link: string | null;
  expires_at: string | null;
  warnings: string[];
}
