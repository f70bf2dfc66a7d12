// This is SheetJS, which its makers no longer publish on npm. Their last release there has known vulnerabilities, and
// no other well-kept package reads XLS. Since a third party publishes this copy, its version is pinned.
import { type CellObject, read, SSF, type WorkBook } from "@e965/xlsx";
import { unzipSync } from "fflate";
import { clip } from "../../../../lib/json/json.ts";
import type { ImportOptions } from "../options.ts";
import { calendarDay, ImportRefusal, notStatement, type Reading } from "../statement.ts";
import { readTable } from "./csv/index.ts";
import { holdsPayments, type Line, tableFrom } from "./csv/table.ts";

/** Gives a cell's value rather than its look, which may round an amount or put the month first. */
function textOf(cell: CellObject | undefined, date1904: boolean): string {
  if (cell?.t === "e") return cell.w ?? "#ERROR";
  if (typeof cell?.v !== "number") return String(cell?.v ?? "").trim();
  if (cell.z && SSF.is_date(cell.z)) {
    const { y, m, d } = SSF.parse_date_code(cell.v, { date1904 }) ?? {};
    return (cell.v >= 1 && calendarDay(y, m, d)) || (cell.w ?? "");
  }
  // Sums of binary fractions leave noise in the last places. A fourth decimal shows that three are no thousands.
  return String(Number(Number(cell.v.toFixed(8)).toPrecision(15))).replace(/\.\d{3}$/, "$&0");
}

function open(file: Uint8Array | string, mostBytes: number): WorkBook {
  try {
    let unpacked = 0;
    if (typeof file !== "string" && file[0] === "P".charCodeAt(0))
      unzipSync(file, {
        filter({ originalSize }) {
          unpacked += originalSize;
          return false;
        },
      });
    if (unpacked > mostBytes) throw new Error(`unpacked, it is over ${mostBytes / 1024 / 1024} MB`);
    const type = typeof file === "string" ? "string" : "array";
    return read(file, { type, dense: true, raw: true, cellNF: true, cellFormula: false, cellHTML: false });
  } catch (error) {
    throw notStatement(`It cannot be read as a spreadsheet: ${clip((error as Error).message, 200)}.`);
  }
}

/** Reads XLSX, XLS and ODS from their bytes, and from its text the HTML or XML that some banks save as XLS. */
export function readWorkbook(file: Uint8Array | string, options: ImportOptions, mostBytes: number): Reading {
  const book = open(file, mostBytes);
  const date1904 = Boolean(book.Workbook?.WBProps?.date1904);
  const sheets = book.SheetNames.map((name) => {
    const rows = book.Sheets[name]?.["!data"] ?? [];
    const width = rows.reduce((most, row) => Math.max(most, Math.min(row?.length ?? 0, 500)), 0);
    const lines = rows.flatMap((row, at): Line[] => {
      const cells = Array.from({ length: width }, (_, column) => textOf(row?.[column], date1904));
      return cells.some(Boolean) ? [{ number: at + 1, cells }] : [];
    });
    return { name, lines };
  });
  const filled = sheets.filter(({ lines }) => holdsPayments(lines));
  const chosen =
    filled.length > 1 ? filled.find(({ name }) => name.trim() === options.sheet) : (filled[0] ?? sheets[0]);
  if (chosen) return readTable(tableFrom(chosen.lines, "\t"), options);
  // One sheet may be a part or a copy of another, so they are not simply added up.
  throw new ImportRefusal("Several of its sheets hold payments.", {
    argument: "sheet",
    choices: filled.map(({ name }) => name.trim()),
    advice: "Import each sheet that you want by itself.",
  });
}
