import type { Visit } from "../visit.ts";
import type { Write } from "./allowed.ts";
import { type Checked, putCheck } from "./check.ts";
import { type Commented, keepComment } from "./comment.ts";
import { changeLabels } from "./labels.ts";
import { readPull } from "./pull.ts";
import { checkFor, commentFor, labelsFor, SIZE_LABELS } from "./review.ts";

type Summary = {
  sha: string;
  labels?: string[];
  comment?: Commented;
  check?: Checked;
  skipped: Write[];
  secrets: number;
  unscanned: number;
  truncated: boolean;
};

/** It reads the pull request as it is now, not as a webhook had it, so whichever run has the last turn is right. */
export async function summarize(visit: Visit, number: number, skipped: Write[]): Promise<Summary> {
  const pull = await readPull(visit, number, false);
  const { sha, secrets, unscanned, truncated } = pull;
  const verdict = checkFor(pull);
  const summary: Summary = { sha, skipped, secrets: secrets.length, unscanned: unscanned.length, truncated };
  // The check first: a locked conversation refuses the comment.
  if (!skipped.includes("github_check")) summary.check = await putCheck(visit, sha, verdict);
  if (!skipped.includes("github_label"))
    summary.labels = (await changeLabels(visit, number, labelsFor(pull), SIZE_LABELS)).labels;
  if (!skipped.includes("github_comment"))
    summary.comment = await keepComment(visit, number, "pull_request_summary", commentFor(pull, verdict));
  return summary;
}
