import { expect, test } from "vitest";
import { readTextStatements } from "./index.ts";
import { showsStatement } from "./recognize.ts";

const ROWS = "01 Mar QUAY HOMES RENT 900.00\n04 Mar HEART CLINIC 80.00\n15 Mar ACME 2,500.00";
const LEDGER = `03/01/2024 Rent March 900.00 900.00\n03/02/2024 Payment received 900.00 0.00\n04/06/2024 Late fee 50.00 50.00`;

test.each([
  ["a first page", `Example Bank\nStatement of account\nOpening balance 900.00\n${ROWS}`],
  ["a later page", `Date Details Paid out Paid in Balance\n${ROWS}`],
  [
    "an app",
    "Checking ...1234\nAvailable balance\n$1,204.10\nToday\nHeart Clinic -$80.00\nFri, Mar 1\nQuay Homes\n-$900.00",
  ],
  ["a list", "01/03 Standing order QUAY 900.00\n04/03 Card payment CLINIC 80.00\n15/03 Salary ACME 2,500.00"],
  ["a scrolled app", "Quay Homes\nMar 1, 2024\nClinic\nFeb 28, 2024\n-$900.00\n-$80.00\n+$2,500.00"],
  ["headings with a currency", `Date Description Money out (£) Money in (£)\n${ROWS}`],
  [
    "a running balance",
    "01Mar24 SO QUAY 950.00 1,050.00\n04 Mar24 CLINIC 80.00 970.00\n15Mar24 ACME 2,100.00 3,070.00",
  ],
  ["a joint account", `Example Bank, joint tenants\nLedger balance 12.00\nEnding balance 12.00\n${ROWS}`],
])("%s shows a statement", (_, text) => expect(showsStatement(text)).toBe(true));

test.each([
  ["a ledger with a title", `Tenant ledger\nOpening balance 0.00\n${ROWS}\nPay to sort code 00-00-00`],
  ["a ledger without one", `Quay Homes\nOpening balance 0.00\n${LEDGER}\nOur bank: account number 1234`],
  ["a list of deductions", "1 June Carpet 395.00\n2 June Paint 600.00\n3 June Oven 90.00\nPay by bank transfer"],
  ["a timesheet", "1 June Tiling 8.00 320.00\n2 June Paint 4.00 160.00\n3 June Paint 2.00 80.00"],
  ["a receipt", "03/01/2024\nBleach 2.50\nMop 9.00\nTotal 11.50\nDebit card\nAvailable balance 80.00"],
])("%s shows none", (_, text) => expect(showsStatement(text)).toBe(false));

test.each([
  [
    true,
    "Date,Description,Charges,Payments,Balance\n2024-03-01,Flat 4 rent,900.00,,900.00\n2024-03-02,Ana Roe,,900.00,0.00",
  ],
  [true, "Date,Description,Debit,Credit\n2024-03-01,Rent due,900.00,\n2024-03-02,Payment - thank you,,900.00"],
  [false, "Date,Description,Amount\n2024-03-01,Rent,-900.00\n2024-03-02,Payment to Heart Clinic,-80.00"],
  [false, "Date,Description,Amount\n2024-03-01,Rent,-900.00\n2024-04-01,Rent,-900.00"],
])("a table is taken for a ledger (%s) by its headings and rows", (doubtful, text) =>
  expect(readTextStatements(text, {})).toMatchObject({ doubtful }),
);
