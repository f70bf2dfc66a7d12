import { groupBy } from "../../../core/group-by.ts";
import type { Host } from "../../../core/host.ts";
import { counted } from "../../../core/wording.ts";
import type { Packed } from "../pack.ts";
import { quoted, Refusal } from "../statement.ts";
import { isUnnamed, nameKey } from "./account-names.ts";
import { continues } from "./continuation.ts";
import { type Likeness, likenessOf } from "./likeness.ts";

/** An account, as one of its statements shows it. */
export interface Known {
  n: number;
  name: string;
  identity: string | null;
  format: string;
  digest: string;
  currency: string | null;
  from: string | null;
  to: string | null;
}

type Compared = Likeness & { account: Known; seen: Known[] };

function kindOf(identity: string | null | undefined): string | undefined {
  return identity?.split(":", 1)[0];
}

/** Files that came without a name, and could not be tied together until one came that overlaps them all. */
function arePieces(same: Compared[]): boolean {
  const overlap = (a: Known, b: Known): boolean =>
    a.n !== b.n && (a.from ?? "") < (b.to ?? "") && (b.from ?? "") < (a.to ?? "");
  const statements = same.flatMap(({ seen }) => seen);
  const named = same.filter(({ account }) => !isUnnamed(account));
  return named.length <= 1 && !statements.some((a) => statements.some((b) => overlap(a, b)));
}

/**
 * For a statement whose account has no name or number that is known: the account whose payments it continues, followed
 * by any that it shows to be pieces of the same one. With a name for it at hand, only an overlap counts, and nothing is asked.
 */
export async function inferAccount(host: Host, statement: Packed, known: Known[], named: boolean): Promise<Known[]> {
  const { identity, label, format, digest, currency, count } = statement;
  const accounts = [...groupBy(known, ({ n }) => n).values()].filter(
    (seen) =>
      !(identity && seen.some((one) => kindOf(one.identity) === kindOf(identity))) &&
      seen.some((one) => !currency || !one.currency || one.currency === currency),
  );
  const repeated = (one: Known): boolean => one.digest === digest && (count > 0 || !named);
  const evident = accounts.flat().find((one) => repeated(one) || nameKey(one.name) === nameKey(label));
  if (evident) return [evident];
  const compared: Compared[] = [];
  for (const seen of accounts) {
    const account = seen[0] as Known;
    compared.push({ account, seen, ...(await likenessOf(host, account.n, statement)) });
  }
  const same = compared.filter(({ verdict }) => verdict === "same");
  if (same.length > 0 && arePieces(same))
    return same.map(({ account }) => account).sort((a, b) => Number(isUnnamed(a)) - Number(isUnnamed(b)) || a.n - b.n);
  if (named) return [];
  const [doubt] = [...same, ...compared.filter(({ verdict }) => verdict === "doubtful")];
  if (doubt) {
    const name = quoted(doubt.account.name);
    throw new Refusal(
      `It shares ${counted(doubt.matched, "payment")} with the account ${name}, but may be another account's.`,
      { argument: "account", advice: `Answer ${name} if it is that account, or else a new name.` },
    );
  }
  const continued: Known[] = [];
  for (const { account, seen, verdict } of compared) {
    const candidate = !identity && verdict === "apart" && seen.some((one) => one.format === format);
    if (candidate && (await continues(host, account.n, statement))) continued.push(account);
  }
  return continued.length === 1 ? continued : [];
}
