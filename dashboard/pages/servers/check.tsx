import type { VNode } from "preact";
import { withoutOffer } from "../../../src/core/dashboard-pages.ts";
import { call } from "../../api/request.ts";
import { href } from "../../state/route.ts";
import { counted } from "../../ui/format.ts";
import type { Slot } from "./server-table.tsx";

export interface ServerCheck {
  running: boolean;
  starting?: boolean;
  tools?: number;
  error?: string;
}

export const testServer = (slot: Slot): Promise<ServerCheck> => call("server_test", slot);

export const asksForLogin = (error: string | null | undefined): boolean => Boolean(error?.includes("`spine login "));

/** The result of a test. With `linked`, it leads to the server's page. */
export function CheckResult({ slot, check, linked }: { slot: Slot; check: ServerCheck; linked?: boolean }): VNode {
  const { running, starting, tools = 0, error = "" } = check;
  const why = asksForLogin(error) ? "It needs you to sign in." : withoutOffer(error);
  const fault = starting ? "is still starting. Test it again in a moment." : `does not work. ${why}`;
  return (
    <p class={`callout ${running ? "good" : starting ? "warn" : "bad"}`} role="status">
      {linked ? <a href={href("servers", slot.name, { project: slot.project })}>{slot.name}</a> : slot.name}{" "}
      {running ? `answers, with ${counted(tools, "tool")}.` : fault}
    </p>
  );
}
