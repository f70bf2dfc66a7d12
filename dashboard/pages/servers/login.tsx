import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { may, ownerMay } from "../../api/account.ts";
import { beginLogin } from "../../api/login.ts";
import { call } from "../../api/request.ts";
import { useAction } from "../../api/use-action.ts";
import { useTool } from "../../api/use-data.ts";
import { Confirm } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Problem } from "../../ui/status.tsx";
import { projectHeader } from "../tools/tool-table.tsx";
import { asksForLogin } from "./check.tsx";
import type { Server } from "./server-table.tsx";

function Waiting({ server: { name, project }, close }: { server: Server; close(): void }): VNode {
  const [page, setPage] = useState<URL | undefined>(undefined);
  const { failure, run } = useAction();
  useEffect(() => {
    const closed = new AbortController();
    void run(async () => {
      const login = await beginLogin(name, projectHeader(project), closed.signal);
      setPage(login.page);
      await login.done;
      if (ownerMay("server_restart")) await call("server_restart", { name, project });
      close();
      return `Signed in to ${name}.`;
    });
    return () => closed.abort();
  }, []);
  if (failure) return <Problem of={failure} />;
  if (!page) return <p class="loading">Asking {name} where to sign in…</p>;
  return (
    <>
      <p>Its sign-in page opens in a new tab. Leave this open until you are done there.</p>
      <p role="status">
        <a href={page.href} target="_blank" rel="noreferrer">
          Continue at {page.host}
        </a>
      </p>
    </>
  );
}

export function LogIn({ server }: { server: Server }): VNode | null {
  if (!may("login_remove")) return null;
  return (
    <DialogButton label="Sign in" title={`Sign in to ${server.name}`} look={needsLogin(server) ? "primary" : undefined}>
      {(close) => <Waiting server={server} close={close} />}
    </DialogButton>
  );
}

export function needsLogin({ status, last_error }: Server): boolean {
  return status !== "healthy" && asksForLogin(last_error);
}

/** The names of the servers that this user is signed in to. */
export function useSignedIn(wanted = true): string[] {
  const { data } = useTool<{ logins: { server: string; state: string }[] }>(
    wanted && may("login_list") && "login_list",
  );
  return data?.logins.filter(({ state }) => state === "active").map(({ server }) => server) ?? [];
}

export function LogOut({ name }: { name: string }): VNode {
  const signOut = (): Promise<string> => call("login_remove", { server: name }).then(() => `Signed out of ${name}.`);
  return (
    <Confirm label="Sign out" what={`of ${name}`} work={signOut}>
      The login is erased, and its issuer is asked to revoke it.
    </Confirm>
  );
}

/** Shows the sign-in controls on a remote server's page. */
export function LoginControls({ server }: { server: Server }): VNode {
  const signedIn = useSignedIn().includes(server.name);
  return (
    <>
      <LogIn server={server} />
      {signedIn && <LogOut name={server.name} />}
    </>
  );
}
