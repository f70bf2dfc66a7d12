import type { ComponentChildren, VNode } from "preact";
import { signIn } from "../api/account.ts";
import { beginSingleSignOn, useSignInMethods } from "../api/single-sign-on.ts";
import { refusal } from "../api/token.ts";
import { useStore } from "../state/store.ts";
import { ActionButton } from "../ui/controls.tsx";
import { Field, Form } from "../ui/form.tsx";

export function SignInLayout({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <main class="door stack">
      <img src="assets/icon.svg" alt="" width="40" height="40" />
      <h1>{title}</h1>
      {children}
    </main>
  );
}

/** Where a server's issuer sends the person back. */
export function LoginCallback(): VNode {
  return (
    <SignInLayout title="You can close this tab">
      <p class="muted">The tab in which you began says whether you are signed in.</p>
    </SignInLayout>
  );
}

export function SignIn(): VNode {
  const reason = useStore(refusal);
  const sso = useSignInMethods().data?.sso;
  const submit = (secret: string): Promise<void> => signIn(secret.trim()).finally(() => refusal.set(undefined));
  return (
    <SignInLayout title="Sign in to Spine">
      {reason && <p class="callout warn">{reason}</p>}
      {sso && (
        <div class="row">
          <ActionButton label={`Sign in with ${sso}`} look="primary" work={beginSingleSignOn} />
        </div>
      )}
      <Form submit="Sign in" action={({ secret = "" }) => submit(secret)}>
        <Field label="Token or sign-in code" name="secret" hint="Or paste a whole sign-in link." secret required />
      </Form>
      <p class="muted">
        On your own computer, ask your assistant to open Spine's dashboard, or run <code>spine ui</code>. For a shared
        hub, open the invitation that its owner sent you.
      </p>
    </SignInLayout>
  );
}
