import { route } from "../state/route.ts";
import { requestJson } from "./request.ts";
import { type Loading, useData } from "./use-data.ts";

/** `sso` is what to call the hub's identity provider, if it has one. */
export function useSignInMethods(): Loading<{ sso: string | null }> {
  return useData("sign-in", (signal) => requestJson("api/sign-in", { signal }), { on: ["config."] });
}

/** Leaves for the identity provider, and comes back to this page. For a signed-in member, it links their account. */
export async function beginSingleSignOn(): Promise<void> {
  const { page, id } = route.value;
  const query = new URLSearchParams({ page: id ? `${page}/${encodeURIComponent(id)}` : page });
  location.assign((await requestJson<{ url: string }>(`oauth/sso?${query}`, { method: "POST" })).url);
}
