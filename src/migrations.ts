import type { Migration } from "./db/migrate.ts";
import { coreMigrations, projectMigrations, retentionMigrations } from "./db/migrations.ts";
import { archiveMigrations, statisticsMigrations } from "./modules/admin/migrations.ts";
import {
  caseMigrations,
  evidenceMigrations,
  financeFileMigrations,
  financeMigrations,
  paymentLinkMigrations,
  syncMigrations,
} from "./modules/casework/migrations.ts";
import { githubMigrations } from "./modules/connectors/migrations.ts";
import { longResultMigrations, toolSearchMigrations } from "./modules/discovery/migrations.ts";
import { cacheMigrations, gatewayMigrations, healthMigrations } from "./modules/gateway/migrations.ts";
import {
  contextMigrations,
  conversationMigrations,
  memoryMigrations,
  sessionMigrations,
} from "./modules/memory/migrations.ts";
import { patternMigrations } from "./modules/patterns/migrations.ts";
import {
  approvalMigrations,
  chronicleMigrations,
  newKeyMigrations,
  tokenMigrations,
  userMigrations,
  vaultMigrations,
} from "./modules/security/migrations.ts";
import { workflowMigrations } from "./modules/workflows/migrations.ts";

/** Each module keeps its own migrations. They run in this order, which the tables of an archive also follow. */
export const MIGRATIONS: Migration[] = [
  ...coreMigrations,
  ...gatewayMigrations,
  ...longResultMigrations,
  ...cacheMigrations,
  ...sessionMigrations,
  ...memoryMigrations,
  ...toolSearchMigrations,
  ...healthMigrations,
  ...tokenMigrations,
  ...chronicleMigrations,
  ...approvalMigrations,
  ...vaultMigrations,
  ...newKeyMigrations,
  ...patternMigrations,
  ...workflowMigrations,
  ...caseMigrations,
  ...evidenceMigrations,
  ...financeMigrations,
  ...paymentLinkMigrations,
  ...syncMigrations,
  ...githubMigrations,
  ...statisticsMigrations,
  ...archiveMigrations,
  ...projectMigrations,
  ...retentionMigrations,
  ...conversationMigrations,
  ...contextMigrations,
  ...financeFileMigrations,
  ...userMigrations,
];
