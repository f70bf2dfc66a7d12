import { Store } from "../state/store.ts";
import { ApiError, failureOf, pause, request, requestJson } from "./request.ts";
import { refusal, token } from "./token.ts";

interface Account {
  user: string;
  scope: "read" | "call" | "admin";
  tools: string[] | null;
  token: { id: string; kind: string } | null;
  /** Whether the user has an account at an identity provider. */
  linked: boolean;
  version: string;
  /** The names of the tools that it may use. Absent when that is all of them. */
  usable?: Set<string>;
}

export const account = new Store<Account | "loading" | "unreachable" | "signed out">("loading");

token.listen(() => token.value === null && account.set("signed out"));

export const me = (): Account => account.value as Account;
export const may = (tool: string): boolean => me().usable?.has(tool) ?? true;
export const isFullAdmin = (): boolean => me().usable === undefined;
/** A person who has signed in by invitation or single sign-on. */
export const isMember = (): boolean => me().token?.kind === "browser" && me().scope !== "admin";
export const ownerMay = (tool: string): boolean => me().user === "owner" && may(tool);

async function identify(): Promise<void> {
  const found = await requestJson<Account>("api/me");
  if (found.scope !== "admin" || found.tools) {
    const { tools } = await requestJson<{ tools: { name: string }[] }>("api/tools");
    found.usable = new Set(tools.map(({ name }) => name));
  }
  refusal.set(undefined);
  account.set(found);
}

/** The current token is left out, because a refused code would otherwise sign it out. */
export function postCode<Result>(path: string, code: string): Promise<Result> {
  return requestJson(path, { method: "POST", body: JSON.stringify({ code }), headers: { Authorization: "" } });
}

export async function redeem(code: string): Promise<string> {
  return (await postCode<{ token: string }>("api/sign-in", code)).token;
}

/** Signs in with the code of a link, if there is one and it works, and else with the token that is kept. */
export async function start(code: string | undefined): Promise<void> {
  if (code !== undefined) {
    await redeem(code).then(
      (given) => token.set(given),
      (error) => refusal.set(failureOf(error).message),
    );
  }
  for (;;) {
    try {
      return await identify();
    } catch (error) {
      if (failureOf(error).type === "auth") return account.set("signed out");
      account.set("unreachable");
      await pause(2000);
    }
  }
}

const CODE_IN_LINK = /(?:\/invite#|[?&]code=)([\w.-]+)/;

/** A link or a code is redeemed. An admin token is traded for a sign-in of this browser's own, so that it is not kept here. */
export async function signIn(secret: string): Promise<void> {
  const linked = CODE_IN_LINK.exec(secret)?.[1];
  if (linked) {
    token.set(await redeem(linked));
    return identify();
  }
  if (!/^[!-~]+$/.test(secret)) throw new ApiError({ type: "auth", message: "That is not a token or a code." });
  const asHolder = { method: "POST", headers: { Authorization: `Bearer ${secret}` } };
  const traded = async (): Promise<string> =>
    redeem((await requestJson<{ code: string }>("api/tools/token_sign_in_code", asHolder)).code);
  token.set(
    await redeem(secret)
      .catch(traded)
      .catch(() => secret),
  );
  await identify();
}

export async function signOut(): Promise<void> {
  await request("api/sign-out", { method: "POST" }).catch(() => undefined);
  token.set(null);
}
