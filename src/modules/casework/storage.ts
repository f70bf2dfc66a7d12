import type { Storage } from "../../db/storage.ts";
import { removeParts } from "./evidence/text-store.ts";

export const caseworkStorage: Storage = {
  archived: [
    ...["case_dated_items", "case_dates", "case_downloads", "case_parties", "cases"],
    ...["case_disclosures", "case_events", "finance_links"],
    ...["identities", "identity_mentions", "identity_pairs"],
    ...["evidence", "evidence_arrivals", "evidence_blobs", "evidence_cases", "evidence_erasing"],
    ...["evidence_index_documents", "evidence_index_shelves", "evidence_text"],
    ...["finance_accounts", "finance_banks", "finance_payments", "finance_sightings", "finance_statements"],
    "sync_items",
  ],
  leftOut: { evidence_index_postings: "rebuilt from its documents" },
  rules: { evidence_blobs: { where: "sha256 IS NOT NULL" } },
  blobs: "SELECT key, sha256 FROM evidence_blobs",
  eraseUser(db, user) {
    const parts = db.all<{ id: number }>(
      "SELECT id FROM evidence_text WHERE item IN (SELECT id FROM evidence WHERE user = ?) LIMIT 20",
      user,
    );
    removeParts(db, parts);
    if (parts.length > 0) return true;
    db.run("DELETE FROM finance_sightings WHERE statement IN (SELECT n FROM finance_statements WHERE user = ?)", user);
    db.run(
      "UPDATE finance_statements SET case_user = NULL, case_id = NULL, evidence_id = NULL WHERE case_user = ?",
      user,
    );
    return false;
  },
};
