import { wordsOf } from "../statement.ts";

const LEDGER_TITLE =
  /\b(?:tenant|tenancy|resident|rent|rental|lease|customer)(?:['’]s)?(?: account)? (?:ledger|statement)\b|\bcharges?\W+(?:payments?|credits?|receipts?)\W+balance\b/i;
const LEDGER_ROW =
  /^(?:invoice|credit note|(?:monthly|base|weekly) rent|rent (?:charge|due|received)|late (?:fee|charge)|payment received)\b/;
const LEDGER_WORDS = new Set(
  `rent rental charge charges due late fee fees payment paid received receipt thank you deposit security opening closing
  balance brought carried forward check cheque ach online bank transfer water sewer trash utility utilities parking pet
  cleaning repair service for of to by ref no unit flat apt jan feb mar apr may jun jul aug sep sept oct nov dec january
  february march april june july august september october november december`.split(/\s+/),
);
const CHARGE = /\b(?:rent|invoice)\b/i;
const RECEIPT = /\b(?:payment|paid|received|receipt)\b/i;
const LEDGER_SHARE = 0.6;

/** Tells a landlord's or supplier's account from a bank's. Its title says so, or its rows name no other party. */
export function isLedger(title: string, rows: string[]): boolean {
  if (!rows.some((row) => CHARGE.test(row))) return false;
  if (LEDGER_TITLE.test(title)) return true;
  const plain = rows.filter((row) => {
    const words = wordsOf(row).filter((word) => !/\d/.test(word));
    return LEDGER_ROW.test(words.join(" ")) || (words.length > 0 && words.every((word) => LEDGER_WORDS.has(word)));
  });
  return plain.length >= rows.length * LEDGER_SHARE && plain.some((row) => RECEIPT.test(row));
}

const BANK =
  /bank|banque|banco|banca|kasse|credit union|building society|iban|sort code|checking|savings|credit limit/i;
const STATEMENT = /statement|auszug|relev[ée]|extracto|estratto|afschrift/i;

export function namesBankStatement(text: string): boolean {
  return BANK.test(text) && STATEMENT.test(text);
}

const ACCOUNT = /\b(?:routing number|account (?:number|no\b|ending)|current account|(?:credit|debit) card)/i;
const BALANCE =
  /\b(?:(?:open|clos|beginn|end|start)ing|previous|new|available|current|account) balance|balance (?:brought|carried) forward|\b(?:kontostand|saldo|solde)\b/i;
const COLUMNS =
  /(?:(?:paid|money) (?:out|in)\b.{1,8}\b(?:paid|money) (?:out|in)|withdrawals?\b.{1,8}\bdeposits?|deposits?\b.{1,8}\bwithdrawals?)\b/i;
const WAY_OF_PAYING =
  /\b(?:card (?:payment|purchase)|direct debit|standing order|faster payment|contactless|payroll|salary|atm|pos|ach|zelle|transfer|direct dep)/gi;
const AMOUNT = /(?<![\d.,])\d[\d,.]{0,12}[.,]\d\d(?![\d%]|[.,/]\d)/g;
const SIGNED = /(?:^|\s)(?:[-+−–]\p{Sc}?|[-+−–] \p{Sc}|\p{Sc}-)\d[\d,.]{0,12}[.,]\d\d\b/u;
const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}";
const DATED = new RegExp(
  String.raw`^\W{0,3}(?:[a-z]{3,9},? )?(?:\d\d?[-/]\d|\d\d?\.\d\d?\.|\d\d?[- ]?${MONTH}(?![a-z])|${MONTH}\.? ?\d|\d{4}-\d\d|today|yesterday)`,
  "i",
);
const FEWEST = { amounts: 3, dates: 2, ways: 3, signed: 3, steps: 2 };
const LONGEST_ROW_WORDS = 14;
const TITLE_LINES = 12;

/** Counts the rows that end in an amount and a balance which differs by that amount from the row above. */
function balanceSteps(lines: string[]): number {
  const rows = lines.map((line) => (line.match(AMOUNT) ?? []).map((sum) => Number(sum.replace(/\D/g, ""))).reverse());
  return rows.filter(([balance = 0, amount], at) => {
    const [before, amountBefore] = rows[at - 1] ?? [];
    return amount && before !== undefined && [amount, amountBefore].includes(Math.abs(balance - before));
  }).length;
}

/**
 * Recognises a page of a statement, or a banking app's screen, by its text. OCR may part an amount from its row, and an
 * app puts the date on a line of its own, so dates and amounts are counted apart.
 */
export function showsStatement(text: string): boolean {
  const lines = text.split("\n").filter((line) => line.trim());
  const amounts = lines.filter((line) => line.match(AMOUNT) && line.split(/\s+\p{L}/u).length <= LONGEST_ROW_WORDS);
  const dated = lines.filter((line) => DATED.test(line));
  if (amounts.length < FEWEST.amounts || dated.length < FEWEST.dates) return false;
  const rows = [...new Set([...amounts, ...dated])].filter((line) => /\p{L}{4}/u.test(line));
  if (isLedger(lines.slice(0, TITLE_LINES).join("\n"), rows)) return false;
  if (COLUMNS.test(text) || (BALANCE.test(text) && (BANK.test(text) || ACCOUNT.test(text)))) return true;
  // A later page, or a list that has been scrolled, shows only the payments.
  return (
    amounts.length * 4 >= lines.length &&
    (new Set(text.toLowerCase().match(WAY_OF_PAYING)).size >= FEWEST.ways ||
      amounts.filter((line) => SIGNED.test(line)).length >= FEWEST.signed ||
      balanceSteps(amounts) >= FEWEST.steps)
  );
}
