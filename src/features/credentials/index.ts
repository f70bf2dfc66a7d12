import type { CallContext } from "../../core/call.ts";
import type { Feature, Services } from "../../core/feature.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Catalogue } from "../../pipeline/catalogue.ts";
import type { Stage } from "../../pipeline/stage.ts";
import type { ApprovalsFeature } from "../approvals/index.ts";
import type { Chronicle } from "../chronicle/index.ts";
import type { NeededCredential } from "../context/ports.ts";
import type { TokenIssuer } from "../tokens/index.ts";
import type { VaultFeature } from "../vault/index.ts";
import { Audit } from "./audit.ts";
import { credentialAudit } from "./credential-audit.ts";
import { credentialHealth } from "./credential-health.ts";
import { credentialProvision } from "./credential-provision.ts";
import { credentialRetrieve } from "./credential-retrieve.ts";
import { credentialRevoke } from "./credential-revoke.ts";
import { credentialValidate } from "./credential-validate.ts";
import { builtInIssuers, type Issuer } from "./issuers.ts";
import { Leases } from "./leases.ts";
import { needed } from "./needed.ts";
import type { Parts } from "./parts.ts";
import { credentialWorkflow } from "./prompt.ts";
import { checkLeases, redeemStage } from "./redeem.ts";

interface CredentialPorts {
  vault: VaultFeature;
  chronicle: Chronicle;
  consent: Pick<ApprovalsFeature, "require" | "beforeAsking">;
  tokens: TokenIssuer;
  catalogue: Catalogue;
  /** Asked before the built-in ones. */
  issuers: Issuer[];
}

interface CredentialsFeature extends Feature {
  /** The last stage: it puts a secret in place of its lease, just before each attempt. */
  redeem: Stage;
  needed(tool: string, args: JsonObject, context: CallContext): NeededCredential[];
}

export function createCredentials(services: Services, ports: CredentialPorts): CredentialsFeature {
  const { host, events } = services;
  const { vault, chronicle, consent, tokens, catalogue } = ports;
  const parts: Parts = {
    services,
    consent,
    catalogue,
    store: vault.store,
    leases: new Leases(host),
    audit: new Audit(chronicle, events),
    issuers: [...ports.issuers, ...builtInIssuers(host.clock, tokens)],
  };
  consent.beforeAsking((call) => checkLeases(parts, call));
  return {
    tools: [
      credentialRetrieve(parts),
      credentialProvision(parts),
      credentialValidate(parts),
      credentialRevoke(parts),
      credentialAudit(parts, chronicle),
      credentialHealth(parts, vault),
    ],
    prompts: [credentialWorkflow(parts)],
    jobs: [parts.leases.expiry],
    redeem: redeemStage(parts),
    needed: (tool, args, context) => needed(parts, tool, args, context),
  };
}
