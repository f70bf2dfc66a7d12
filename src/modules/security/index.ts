// Security: who may do what, and with which secret. It holds the vault, credentials, logins to servers, users,
// tokens, approvals, pinned tool definitions, and the chronicle that records their use.

import type { Feature, Services } from "../../core/feature.ts";
import { createHook, type Hook } from "../../lib/hook.ts";
import type { ToolRegistry, ToolRules } from "../../pipeline/tool-registry.ts";
import { type ApprovalsFeature, createApprovals } from "./approvals/index.ts";
import { type ChronicleFeature, createChronicle } from "./chronicle/index.ts";
import { createCredentials } from "./credentials/index.ts";
import { createLogins, type LoginsFeature } from "./logins/index.ts";
import { createPins } from "./pins/index.ts";
import { createTokens, type TokensFeature } from "./tokens/index.ts";
import { GroupStore } from "./users/group-store.ts";
import { createUsers, type UsersFeature } from "./users/index.ts";
import { UserStore } from "./users/user-store.ts";
import { createVault, type VaultFeature } from "./vault/index.ts";

export { firstApprovalExpiry } from "./approvals/approval-queue.ts";
export type { Consent } from "./approvals/consent-service.ts";
export type { ApprovalsFeature } from "./approvals/index.ts";
export type { Decision } from "./approvals/request.ts";
export type { ChronicleEntry } from "./chronicle/chain.ts";
export type { Chronicle, ChronicleFeature } from "./chronicle/index.ts";
export type { Issuer, Order } from "./credentials/issuers.ts";
export type { NeededCredential } from "./credentials/redeem.ts";
export type { LoginsFeature } from "./logins/index.ts";
export type { SignIn } from "./logins/sign-in.ts";
export type { SignedFetch } from "./logins/signed-fetch.ts";
export type { ToolsSeen } from "./pins/pin-store.ts";
export { hasTokens, type TokensFeature } from "./tokens/index.ts";
export {
  CLIENT_IDLE_MS,
  CLIENT_TOUCH_MS,
  type DisconnectReason,
  NetworkClientStore,
} from "./tokens/network-clients.ts";
export { OAuthRecords } from "./tokens/oauth-records.ts";
export { earliest, type Token } from "./tokens/token.ts";
export type { ApprovalView } from "./tools/approval-list.ts";
export type { GroupView } from "./tools/group-tools.ts";
export type { Drift } from "./tools/pin-list.ts";
export type { UserView } from "./tools/user-list.ts";
export type { UsersFeature } from "./users/index.ts";
export type { Invitation } from "./users/invitation.ts";
export { userName } from "./users/names.ts";
export { forOwner, oneUser } from "./users/parts.ts";
export type { OutsideIdentity } from "./users/user-store.ts";
export { Cipher } from "./vault/cipher.ts";
export type { VaultFeature } from "./vault/index.ts";
export type { Address } from "./vault/secret.ts";
export type { SecretBindings } from "./vault/secret-bindings.ts";
export { LONGEST_SECRET_KB } from "./vault/secret-manager.ts";
export type { Filling } from "./vault/secret-store.ts";
export { mendVault } from "./vault/vault-keys.ts";

export interface SecurityModule {
  features: Feature[];
  chronicle: ChronicleFeature;
  users: UsersFeature;
  tokens: TokensFeature;
  vault: VaultFeature;
  approvals: ApprovalsFeature;
  pins: ReturnType<typeof createPins>;
  logins: LoginsFeature;
  credentials: ReturnType<typeof createCredentials>;
  rules: ToolRules;
  /** Gives the reference of a secret whose value has changed, and for a `${user-secret:NAME}` whose it is. */
  secretChanged: Hook<[reference: string, user?: string]>;
  /** Policy and pins need the names of the wrapped servers, which the gateway knows, and it is made later. */
  setWrappedServers(names: () => string[]): void;
}

/**
 * Makes the parts of security, and tells the tool registry which tools policy and pins hide.
 *
 * @example
 * const { vault, approvals } = createSecurity(services, toolRegistry);
 * await vault.set("billing", apiKey);
 * await approvals.require({ subject: "folder:/data", summary: "Read /data.", detail: {}, widest: "session" }, context);
 */
export function createSecurity(services: Services, toolRegistry: ToolRegistry): SecurityModule {
  const secretChanged: SecurityModule["secretChanged"] = createHook();
  let wrappedNames = (): string[] => [];
  const wrappedServers = (): string[] => wrappedNames();
  const setWrappedServers = (names: () => string[]): void => {
    wrappedNames = names;
  };
  const chronicle = createChronicle(services);
  const groups = new GroupStore(services, chronicle);
  const userStore = new UserStore(services, chronicle, groups);
  const tokens = createTokens(services, { chronicle, users: userStore, groups, toolRegistry });
  const users = createUsers(services, { store: userStore, groups, tokens, toolRegistry });
  const vault = createVault(services, { chronicle, changed: secretChanged, users: userStore });
  const approvals = createApprovals(services, {
    chronicle,
    vault,
    wrappedServers,
    tools: { builtIns: () => toolRegistry.builtIns(), others: (caller) => toolRegistry.upstreams.tools(caller) },
  });
  const pins = createPins(services, { chronicle, consent: approvals, wrappedServers });
  const logins = createLogins(services, { vault, chronicle });
  const credentials = createCredentials(services, { vault, chronicle, consent: approvals, tokens, toolRegistry });
  const rules: ToolRules = {
    hides: (caller, tool) => approvals.isDenied(caller, tool) || pins.isHeld(caller, tool),
    allows: (caller, tool) => approvals.isAllowed(caller, tool) && !pins.isHeld(caller, tool),
  };
  toolRegistry.setRules(rules);
  const features = { credentials, chronicle, vault, logins, approvals, pins, tokens, users };
  return { ...features, features: Object.values(features), rules, secretChanged, setWrappedServers };
}
