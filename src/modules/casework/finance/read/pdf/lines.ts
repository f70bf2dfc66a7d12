import { clip } from "../../../../../lib/json/json.ts";
import { openPdf } from "../../../evidence/formats/pdf.ts";
import { notStatement } from "../../statement.ts";

export interface PrintedLine {
  page: number;
  /** The height of its baseline and of its letters, in points. */
  y: number;
  size: number;
  /** A wide gap is a tab. */
  text: string;
  /** Where each character of the text ends, from the left of the page. */
  edges: number[];
}

interface Run {
  text: string;
  x: number;
  y: number;
  width: number;
  size: number;
}

/** A PDF holds its text in any order, so runs are put into lines by where they stand. */
function linesFrom(runs: Run[], page: number): PrintedLine[] {
  const rows: Run[][] = [];
  for (const run of runs.sort((a, b) => a.y - b.y)) {
    const row = rows.at(-1);
    if (row?.[0] && run.y - row[0].y < run.size * 0.4) row.push(run);
    else rows.push([run]);
  }
  return rows.map((row) => {
    const { y, size } = row[0] as Run;
    const line: PrintedLine = { page, y, size, text: "", edges: [] };
    for (const { text, x, width } of row.sort((a, b) => a.x - b.x)) {
      const gap = x - (line.edges.at(-1) ?? x);
      if (gap > size * 0.15) {
        line.text += gap > size * 0.8 ? "\t" : " ";
        line.edges.push(x);
      }
      line.text += text;
      for (let at = 1; at <= text.length; at++) line.edges.push(x + (width * at) / text.length);
    }
    return line;
  });
}

export async function printedLines(bytes: Uint8Array, password?: string): Promise<PrintedLine[]> {
  const lines: PrintedLine[][] = [];
  try {
    // The library takes the bytes away from their owner.
    const pdf = await openPdf(new Uint8Array(bytes), 0, password);
    try {
      for (let number = 1; number <= pdf.numPages; number++) {
        const page = await pdf.getPage(number);
        const view = page.getViewport({ scale: 1 });
        const runs = (await page.getTextContent()).items.flatMap((item): Run[] => {
          if (!("str" in item) || !item.str.trim()) return [];
          const [a, b, , , left, bottom] = item.transform;
          const [x = 0, y = 0] = view.convertToViewportPoint(left, bottom);
          const [, further = 0] = view.convertToViewportPoint(left + a, bottom + b);
          // Text that runs up the margin belongs to no line.
          return Math.abs(further - y) > 1
            ? []
            : [{ text: item.str, x, y, width: item.width, size: item.height || 10 }];
        });
        lines.push(linesFrom(runs, number));
        page.cleanup();
      }
    } finally {
      await pdf.loadingTask.destroy();
    }
  } catch (error) {
    const { name, message } = error as Error;
    if (name !== "PasswordException")
      throw notStatement(`It is a PDF that is damaged: ${clip(message, 200).replace(/\.$/, "")}.`);
    const problem = password ? "The password does not open it." : "It is a PDF that needs a password.";
    throw notStatement(problem, { argument: "password" });
  }
  return lines.flat();
}
