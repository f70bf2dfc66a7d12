import type { VNode } from "preact";
import { withoutOffer } from "../../../src/core/dashboard-pages.ts";
import { call } from "../../api/request.ts";
import { href } from "../../state/route.ts";
import { counted } from "../../ui/format.ts";
import type { Slot } from "./server-table.tsx";

export interface ServerCheck {
  running: boolean;
  tools?: number;
  error?: string;
}

export const testServer = (slot: Slot): Promise<ServerCheck> => call("server_test", slot);

export const asksForLogin = (error: string | null | undefined): boolean => Boolean(error?.includes("`spine login "));

/** The result of a test. With `linked`, it leads to the server's page. */
export function CheckResult({ slot, check, linked }: { slot: Slot; check: ServerCheck; linked?: boolean }): VNode {
  const { running, tools = 0, error = "" } = check;
  const why = asksForLogin(error) ? "It needs you to sign in." : withoutOffer(error);
  return (
    <p class={`callout ${running ? "good" : "bad"}`} role="status">
      {linked ? <a href={href("servers", slot.name, { project: slot.project })}>{slot.name}</a> : slot.name}{" "}
      {running ? `answers, with ${counted(tools, "tool")}.` : `does not work. ${why}`}
    </p>
  );
}
