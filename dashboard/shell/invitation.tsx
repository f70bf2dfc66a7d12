import type { VNode } from "preact";
import { postCode, redeem } from "../api/account.ts";
import { token } from "../api/token.ts";
import { useData } from "../api/use-data.ts";
import { href } from "../state/route.ts";
import { ActionButton } from "../ui/controls.tsx";
import { Loaded } from "../ui/status.tsx";
import { SignInLayout } from "./sign-in.tsx";

export const isInvitation = location.pathname.endsWith("/invite");

/** The code is in the fragment, which no server sees. Only a click spends it, since mail scanners run a page's scripts. */
export function Invitation(): VNode {
  const code = location.hash.slice(1);
  const invited = useData(code, () => postCode<{ user: string }>("api/sign-in/preview", code));
  async function accept(): Promise<void> {
    token.set(await redeem(code));
    location.replace(`./${href("connect")}`);
  }
  if (invited.failure?.type === "auth") {
    return (
      <SignInLayout title="This invitation no longer works">
        <p>It has been used, has run out, or was not copied whole. The hub's owner can send you a new one.</p>
        <p>
          If you have accepted it in this browser, <a href={`./${href("connect")}`}>go on to Spine</a>.
        </p>
      </SignInLayout>
    );
  }
  return (
    <SignInLayout title="You are invited to Spine">
      <Loaded from={invited}>
        {({ user }) => (
          <>
            <p>
              Your AI clients get your team's tools here, and memories of your own. You will be signed in as{" "}
              <strong>{user}</strong>.
            </p>
            <div class="row">
              <ActionButton label="Accept" look="primary" work={accept} />
            </div>
            <p class="muted">It works once, so accept it on the computer where you use your client.</p>
          </>
        )}
      </Loaded>
    </SignInLayout>
  );
}
