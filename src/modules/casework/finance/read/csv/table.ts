import { CsvError, parse } from "csv-parse/sync";
import { ImportRefusal, notStatement, wordsOf } from "../../statement.ts";
import { fromSerial, looksLikeDate } from "./dates.ts";
import { currencyIn, looksLikeAmount } from "./numbers.ts";

/** Headings as `plainHeading` writes them. In each role the best comes first: the day of booking, the net amount. */
const HEADINGS = {
  date: `booking date, booked date, posting date, posted date, post date, date posted, completed date, clearing date,
    buchungstag, buchungsdatum, buchung, date comptable, date de comptabilisation, fecha contable, data contabile,
    boekdatum, boekingsdatum, bokforingsdag, bokforingsdatum, bokfort dato, bogfort, kirjauspaiva, data ksiegowania,
    datum zauctovani, konyveles datuma, verbucht am, 记账日期, 记账日, 入账日期, date, datum, fecha, data, dato, paivamaara, transaction date, trans date, txn date, payment date,
    tran date, posted transactions date, datetime, date time, date op,
    date operation, date d operation, date de l operation, fecha operacion, fecha de operacion, f operacion,
    data operazione, data operacji, data transakcji, data movimento, data mov, data lancamento, transactiedatum,
    transaktionsdatum, belegdatum, umsatzdatum, started date, value date, valutadatum, wertstellung, valuta,
    date de valeur, date valeur, fecha valor, f valor, data valuta, data valor, rentedatum, date processed,
    datum verrekening, datum verrichting, data registrazione, tranzakcio datuma, created, 交易日期, дата операции, дата`,
  amount: `net, netto, net amount, 入账金额, 结算金额, 入账币种 金额, 交易金额, 金额, zauctovana castka, tranzakcio osszege, сумма операции в валюте счета,
    сумма пересчитанная в валюту счета, billing amount, billed amount, amount, transaction amount, amt, betrag, umsatz,
    buchungsbetrag, montant, montant de l operation,
    importe, monto, importo, bedrag, transactiebedrag, valor, montante, belopp, belob, belop,
    maara, summa, kwota, kwota operacji, kwota transakcji, castka, objem, osszeg, value, sum, gross, brutto, suma, сумма`,
  debit: `debit, debits, debit amount, amount debit, withdrawal, withdrawals, withdrawal amount, withdrawal amt,
    paid out, money out, out, outflow, spent, soll, belastung, ausgang, ausgaben, lastschrift, cargo, cargos, debe,
    debito, addebiti, addebito, uscite, dare, af, debet, uttag, ut, ut fra konto, obciazenia, dr, расход, 支出, 取出金额`,
  credit: `credit, credits, credit amount, amount credit, deposit, deposits, deposit amount, deposit amt, paid in,
    money in, in, inflow, received, haben, gutschrift, eingang, einnahmen, abono, abonos, haber, credito, accrediti,
    accredito, entrate, avere, bij, kredit, insattning, inn, inn pa konto, uznania, cr, приход, 收入, 存入, 存入金额`,
  balance: `balance, running balance, running bal, closing balance, ledger balance, saldo, kontostand,
    saldo nach buchung, solde, saldo na mutatie, saldo na trn, saldo contabile, saldo po operacji, bokfort saldo,
    zustatek, bal, egyenleg, 余额, 账户余额, 本次余额, 联机余额`,
  currency: `currency, posted currency, ccy, currency code, wahrung, waehrung, devise, divisa, moneda, moeda, munt, valuta, waluta,
    mena, mena uctu, billing currency, valiuta, devizanem, penznem, 币种, 币别, 货币, 入账货币, buchungswahrung, monn, tranzakcio devizaneme, валюта, валюта счета`,
  payee: `payee, payee name, merchant, merchant name, counterparty, counter party, partner name, beneficiary,
    beguenstigter zahlungspflichtiger, begunstigter zahlungspflichtiger, auftraggeber empfanger, empfanger, empfaenger,
    auftraggeber begunstigter, name zahlungsbeteiligter, zahlungsempfanger, zahlungsempfanger in, beneficiaire,
    beneficiario, naam omschrijving, naam tegenpartij, mottagare, saaja maksaja, odbiorca, kontrahent,
    begunstigter auftraggeber, empfangername, counteraccount name, nazev protiuctu, partner neve, handelaar,
    gavejas, ellenoldali nev, 对方户名, 对方账户名, 对手信息, 交易对手名称,
    target name, recipient, to, name, naam`,
  payer: `payer, zahlungspflichtige r, zahlungspflichtiger, auftraggeber, auftraggebername, payer name, sender, source name, from`,
  description: `description, transaction description, details, transaction details, narrative, narration, particulars,
    memo, payment reference, purpose, note, notes, text, verwendungszweck, beschreibung, libelle, libelle operation,
    intitule, communication, concepto, descripcion, descrizione, descrizione operazione, causale, omschrijving,
    omschrijving 1, mededelingen, descricao, descritivo, historico, beskrivning, tekst, beskrivelse, forklaring, viesti,
    opis, opis operacji, tytul, popis, rubrik, label, description1, description2, description 1, description 2,
    omschrijving 2, detail de l ecriture, transaction remarks, desc, original description, merchant description, reason,
    transaktionsbeschreibung, umsatztext, paaiskinimai, kozlemeny, avisierungstext, описание операции, описание`,
  ref: `transaction id, fitid, transaktions id, transaktionscode, volgnr`,
  status: `balance impact, status, state, info, statut, estado, stato, transaction status, stato operazione, статус`,
  product: `product`,
  fee: `fee, gebuhr, source fee amount`,
  account: `account number, account no, auftragskonto, iban auftragskonto, rekening, iban bban, account name, account`,
};

export type Role = keyof typeof HEADINGS;

const NAMES = new Map(Object.entries(HEADINGS).map(([role, list]) => [role, list.split(/,\s+/)]));

/** Drops a heading's brackets, accents and currency, so `Débit (€)` and `Debit in EUR` are both `debit`. */
export function plainHeading(heading: string): string {
  const bare = heading.replace(/\(.*?\)|\[.*?\]/g, " ").replace(/([a-z])([A-Z])/g, "$1 $2");
  const code = currencyIn(bare);
  const words = wordsOf(bare).join(" ");
  return words.replace(new RegExp(`(?<=.)( in| en)? (euros?|${code?.toLowerCase() ?? "eur"})$`), "");
}

/** Returns the columns whose headings fit a role, best first. */
export function columnsFor(role: Role, plainHeadings: string[]): number[] {
  return (NAMES.get(role) ?? []).flatMap((name) => plainHeadings.flatMap((one, at) => (one === name ? [at] : [])));
}

export function isHeader(cells: string[]): boolean {
  if (cells.length < 2 || cells.length > 500 || cells.some(looksLikeDate)) return false;
  const plain = cells.map((cell) => plainHeading(cell.slice(0, 200)));
  const has = (role: Role): boolean => plain.some((heading) => NAMES.get(role)?.includes(heading));
  return has("date") && (has("amount") || has("debit") || has("credit"));
}

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_CHARS = 30_000;
const NO_TABLE = "It is not OFX, QIF, MT940 or CAMT.053, and read as a table no row has a date and an amount.";

export interface Line {
  /** Its place in the file, from 1. */
  number: number;
  cells: string[];
  /** The text of the lines below that go on with it. */
  continued?: string[];
}

export interface Table {
  delimiter: string;
  titles: Line[];
  /** Empty in a file that has no header. */
  headings: string[];
  body: Line[];
}

export function refusalOn({ number }: Line, problem: string): ImportRefusal {
  return new ImportRefusal(`Line ${number}: ${problem}`);
}

/** Spreadsheets are kept from converting a value by writing it as `="007"`. */
function cleaned(cell: string): string {
  const text = cell.trim();
  return text.startsWith('="') && text.endsWith('"') ? text.slice(2, -1) : text;
}

function linesOf(text: string, delimiter: string, sampling = false): Line[] {
  // Some banks pad a quoted cell, and the library would then take its quotes for text.
  const unpadded = delimiter === "," ? text.replace(/(?<=\d")[ \t]+(?=,)/g, "") : text;
  const records: string[][] = parse(unpadded, {
    delimiter,
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    ltrim: delimiter !== "\t",
    skip_records_with_error: sampling,
  });
  let next = 1;
  return records
    .map((record) => {
      const line = { number: next++, cells: record.map(cleaned) };
      const continued = record.flatMap((cell) => (cell.includes("\n") ? cell.split("\n").slice(1) : []));
      next += continued.length;
      const swallowed = continued.some((part) => part.includes(delimiter) && isPayment(part.split(delimiter)));
      if (swallowed && !sampling) throw refusalOn(line, "a quotation mark is not closed.");
      return line;
    })
    .filter(({ cells }) => cells.some(Boolean));
}

function isPayment(cells: string[]): boolean {
  return cells.some((cell, at) => looksLikeDate(cell) && cells.some((one, i) => i !== at && looksLikeAmount(one)));
}

export function holdsPayments(lines: Line[]): boolean {
  return lines.slice(0, 200).some(({ cells }) => isPayment(cells));
}

/** Decimal commas also split a row into something like a payment, so the header and then the width decide. */
function delimiterOf(text: string): string {
  const sample = text.slice(0, SAMPLE_CHARS);
  const scores = DELIMITERS.map((delimiter) => {
    if (!sample.includes(delimiter)) return 0;
    const rows = linesOf(sample, delimiter, true).map(({ cells }) => cells);
    const payments = rows.filter(isPayment);
    return (rows.some(isHeader) ? SAMPLE_CHARS : 0) + payments.length + (payments[0]?.length ?? 0) / 1000;
  });
  if (!scores.some(Boolean)) throw notStatement(NO_TABLE);
  return DELIMITERS[scores.indexOf(Math.max(...scores))] as string;
}

/** Without headings that are known, the table begins with the first row that is as wide as most payments. */
function unlabelled(lines: Line[]): Omit<Table, "delimiter"> {
  const payments = lines.slice(0, 200).filter(({ cells }) => isPayment(cells));
  const usual = payments[payments.length >> 1]?.cells;
  if (!usual) throw notStatement(NO_TABLE);
  const dateAt = usual.findIndex(looksLikeDate);
  // A first row with a bad date or amount must be refused, not taken for a title.
  const isData = (cell: string, at: number): boolean =>
    at === dateAt ? looksLikeDate(cell) : looksLikeAmount(cell) && looksLikeAmount(usual[at] ?? "");
  const start = lines.findIndex(({ cells }) => cells.length >= usual.length - 1 && cells.some(isData));
  const above = lines[start - 1]?.cells ?? [];
  const headed = above.filter(Boolean).length >= Math.max(2, usual.filter(Boolean).length - 1);
  return {
    titles: lines.slice(0, headed ? start - 1 : start),
    headings: headed ? above : [],
    body: lines.slice(start),
  };
}

/**
 * Converts day counts to dates, unless some dates are written out: a spreadsheet may then have swapped day and month.
 */
function restoreDates(body: Line[], column: number): void {
  if (body.some(({ cells }) => looksLikeDate(cells[column] ?? ""))) return;
  for (const { cells } of body) {
    const day = fromSerial(cells[column] ?? "");
    if (day) cells[column] = day;
  }
}

export function tableFrom(lines: Line[], delimiter: string): Table {
  const headers = lines.slice(0, 100).filter(({ cells }) => isHeader(cells));
  // A summary above the table may have a header of its own, which is narrower.
  const [header] = headers.sort((a, b) => b.cells.filter(Boolean).length - a.cells.filter(Boolean).length);
  if (!header) return { delimiter, ...unlabelled(lines) };
  const layoutOf = ({ cells }: Line): string => cells.join().replace(/,+$/, "");
  const other = lines.find(
    (line, index) =>
      !/\d{4}/.test(line.cells.join()) &&
      isHeader(line.cells) &&
      layoutOf(line) !== layoutOf(header) &&
      (line.number > header.number || columnsFor("description", line.cells.map(plainHeading)).length > 0) &&
      lines
        .slice(index + 1, index + 3)
        .some(
          (next) =>
            next !== header && isPayment(next.cells) && next.number < header.number === line.number < header.number,
        ),
  );
  if (other) throw refusalOn(other, "a table with other columns begins here. Save each table as a file of its own.");
  const at = lines.indexOf(header);
  const body = lines.slice(at + 1);
  for (const column of columnsFor("date", header.cells.map(plainHeading))) restoreDates(body, column);
  return { delimiter, titles: lines.slice(0, at), headings: header.cells, body };
}

export function tableOf(source: string): Table {
  const whole = source.replace(/\r\n?/g, "\n");
  const [directive = "", declared] = /^"?sep=(.)"?.*/i.exec(whole) ?? [];
  const text = whole.slice(directive.length);
  try {
    const delimiter = declared ?? delimiterOf(text);
    return tableFrom(linesOf(text, delimiter), delimiter);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw notStatement(`Line ${Number(error.records) + 1} or one after it: a quotation mark is not closed.`);
  }
}
