import { type Loading, useTool } from "../../api/use-data.ts";

export interface Client {
  id: string;
  title: string;
  found: boolean;
  connected: boolean;
  /** Absent for a client that has none. */
  hooks?: boolean;
  servers: { name: string; wrapped: boolean }[];
  problem?: string;
}

export function useClients(): Loading<{ local: boolean; clients: Client[] }> {
  return useTool("client_list", {}, { gapMs: 2000 });
}
