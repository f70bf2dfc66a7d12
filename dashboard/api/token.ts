import { Store } from "../state/store.ts";

// Over plain HTTP another program may later take the port, so the token is kept only for this tab.
const storage = location.protocol === "https:" ? localStorage : sessionStorage;
const KEY = `spine-token ${new URL(".", location.href).pathname}`;

export const token = new Store(storage.getItem(KEY));

token.listen(() => (token.value === null ? storage.removeItem(KEY) : storage.setItem(KEY, token.value)));

/** Why the hub last refused the token. */
export const refusal = new Store<string | undefined>(undefined);
