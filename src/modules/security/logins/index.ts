// Logins are the OAuth tokens with which Spine reaches remote servers. They are kept in the vault.

import type { Feature, Services } from "../../../core/feature.ts";
import type { Actor } from "../chronicle/chain.ts";
import type { Chronicle } from "../chronicle/index.ts";
import { loginList } from "../tools/login-list.ts";
import { loginRemove } from "../tools/login-remove.ts";
import type { VaultFeature } from "../vault/index.ts";
import { addressOf } from "./login.ts";
import { LoginStore } from "./login-store.ts";
import type { SignIn, SignInRequest } from "./sign-in.ts";
import { type SignedFetch, signedFetch } from "./signed-fetch.ts";

export interface LoginsFeature extends Feature {
  fetchFor: SignedFetch;
  /** Starts a sign-in. Whoever calls this shows its page to the person, and receives the answer at `redirectUrl`. */
  begin(request: SignInRequest, by?: Actor): Promise<SignIn>;
}

export function createLogins(
  services: Services,
  { vault, chronicle }: { vault: VaultFeature; chronicle: Chronicle },
): LoginsFeature {
  const { host } = services;
  const { store } = vault;
  const loginStore = new LoginStore(services, store, chronicle);
  return {
    tools: [loginList(store), loginRemove(host, store, loginStore)],
    fetchFor: ({ name, url }, user) => signedFetch(host, loginStore, { server: name, url, user }),
    async begin(request, by) {
      // A missing key is found out before the person has gone through the issuer's pages.
      await store.write(() => undefined);
      const { beginSignIn } = await import("./sign-in.ts");
      const wanted = await loginStore.wanted.of(addressOf(request));
      return beginSignIn(services, request, wanted, (login) => loginStore.save(request, login, by));
    },
    close: () => loginStore.settled(),
  };
}
