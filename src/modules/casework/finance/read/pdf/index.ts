import { magnitude } from "../../money.ts";
import type { ImportOptions } from "../../options.ts";
import { describe, doubting, ImportRefusal, notStatement, type Reading } from "../../statement.ts";
import { currencyIn } from "../csv/numbers.ts";
import { EARNINGS } from "../csv/signs.ts";
import { isLedger, namesBankStatement } from "../recognize.ts";
import { printedDays } from "./dates.ts";
import { printedLines } from "./lines.ts";
import { type PrintedRow, type PrintedTable, printedTable } from "./rows.ts";

const CARD = /minimum (payment|due|amount due)/i;
const INVOICE = /invoice|rechnung|facture/i;
const CURRENCY = /\((\p{Lu}{3})\)|\b(?:[Cc]urrency:?|in)\s(\p{Lu}{3})\b|([€£])/u;

function toward(side: "in" | "out" | undefined, { amount }: PrintedRow): bigint | undefined {
  return side && (side === "in" ? magnitude(amount) : -magnitude(amount));
}

/**
 * Returns each way in which a statement may show directions, as the amounts that it gives. `rise` is -1 where the
 * balance is a debt.
 */
function signings(rows: PrintedRow[], opening: bigint | undefined, rise: bigint): bigint[][] {
  // With no opening balance, nothing proves the first row, so the page itself must show directions.
  const isSigned = opening !== undefined || rows.some(({ amount, mark }) => mark || amount < 0n);
  const ways: ((row: PrintedRow, at: number) => bigint | undefined)[] = [
    (row) => toward(row.column, row),
    (row) => (isSigned ? (toward(row.mark, row) ?? rise * row.amount) : undefined),
    (row) => (isSigned ? (toward(row.mark, row) ?? -row.amount) : undefined),
    (row) => toward(row.section, row),
    (row, at) => {
      const before = at === 0 ? opening : rows[at - 1]?.balance;
      if (before === undefined || row.balance === undefined) return undefined;
      return toward((row.balance - before) * rise > 0n ? "in" : "out", row);
    },
  ];
  return ways.map((way) => rows.map(way)).filter((amounts) => amounts.every((amount) => amount !== undefined));
}

/** Whether the amounts agree with every balance, and the balances leave no row unchecked but perhaps the first. */
function addsUp(rows: PrintedRow[], amounts: bigint[], { opening, closings }: PrintedTable, rise: bigint): boolean {
  let running = opening;
  let checked = false;
  for (const [at, { balance }] of rows.entries()) {
    if (running === undefined && at > 0) return false;
    if (running !== undefined) running += rise * (amounts[at] ?? 0n);
    checked = running !== undefined && balance !== undefined;
    if (checked && running !== balance) return false;
    running = balance ?? running;
  }
  return closings.length > 0
    ? running !== undefined && closings.includes(running) && (checked || opening !== undefined)
    : checked;
}

/** A printed page has no fixed layout, so a reading is accepted only if the statement's own balances prove it. */
export async function readPdfStatement(bytes: Uint8Array, options: ImportOptions): Promise<Reading> {
  const lines = await printedLines(bytes, options.password);
  if (lines.length === 0) throw notStatement("It is a PDF with no text, such as a scan.");
  const table = printedTable(lines);
  const dated = table.rows.filter((row) => row.dated);
  if (dated.length === 0) throw notStatement("It is a PDF in which no line has a date and an amount.");
  const texts = lines.map(({ text }) => text);
  const whole = texts.join("\n");
  // A bank account's small print may speak of a card too.
  const rise = CARD.test(whole) && !dated.some(({ text }) => EARNINGS.test(text.join(" "))) ? -1n : 1n;
  const proven = [dated, table.rows, dated.toReversed()]
    .flatMap((rows) => signings(rows, table.opening, rise).map((amounts) => ({ rows, amounts })))
    .find(({ rows, amounts }) => addsUp(rows, amounts, table, rise));
  const title = texts.slice(0, 8).join("\n");
  const wording = dated.map(({ text }) => text.join(" "));
  const doubtful = !namesBankStatement(whole) || INVOICE.test(title) || isLedger(title, wording);
  if (!proven) {
    const problem =
      "It is a PDF whose lines could not be proved against its balances. Download the statement as CSV or OFX.";
    throw doubtful || table.opening === undefined ? notStatement(problem) : new ImportRefusal(problem);
  }
  const { rows, amounts } = proven;
  const dates = rows.map(({ date }) => date);
  const days = doubting(doubtful, () => printedDays(dates, texts, options.date_order));
  const stated = options.currency ?? currencyIn(CURRENCY.exec(whole)?.slice(1).find(Boolean) ?? "");
  // The balances prove the amounts' signs only against each other, so the person may still turn them all round.
  const positive = rows.findIndex(({ amount }) => amount > 0n);
  const taken = (amounts[positive] ?? rise) > 0n ? "in" : "out";
  const turn = options.positive_is && options.positive_is !== taken ? -1n : 1n;
  const entries = rows.map(({ text, currency, balance }, at) => ({
    date: days[at] as string,
    amount: turn * (amounts[at] as bigint),
    currency,
    description: describe(text),
    ref: balance?.toString(),
  }));
  return { statements: [{ format: "pdf", currency: stated, entries }], pending: 0, warnings: [], doubtful };
}
