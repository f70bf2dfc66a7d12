import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ExactNumber } from "../../src/lib/json/exact-number.ts";
import { inertJson, inertLine } from "../../src/lib/json/inert.ts";
import { Code, Pre } from "./code.tsx";
import { capital, number, words } from "./format.ts";
import { Time } from "./time.tsx";

const SHOWN_AT_FIRST = 100;
const LONGEST_INLINE = 200;
const MOST_COLUMNS = 8;
const DEEPEST = 6;
const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:[\d.]+)?(Z|[+-]\d\d:\d\d)$/;

type Fields = Record<string, unknown>;

interface ValueProps<Of = unknown> {
  of: Of;
  /** For what a person must judge: nothing is reworded or folded, and invisible characters are spelt out. */
  exact?: boolean;
  depth?: number;
}

const isScalar = (value: unknown): boolean => typeof value !== "object" || !value || value instanceof ExactNumber;
const isFields = (value: unknown): value is Fields => !isScalar(value) && !Array.isArray(value);
const isShort = (text: string): boolean => text.length <= LONGEST_INLINE && !text.includes("\n");
const nameOf = (key: string, exact?: boolean): string => (exact ? inertLine(key) : capital(words(key)));

const Absent = ({ word }: { word: string }): VNode => <em class="muted">{word}</em>;

function Text({ of: text, exact }: ValueProps<string>): VNode {
  if (text === "") return <Absent word="empty" />;
  if (exact) {
    const inert = text.replace(/[^\n\t]+/g, inertLine);
    return isShort(text) ? <code class="prose">{inert}</code> : <Pre>{inert}</Pre>;
  }
  if (INSTANT.test(text) && !Number.isNaN(Date.parse(text))) return <Time at={text} exact />;
  return isShort(text) ? <span>{text}</span> : <Code value={text} />;
}

/** The columns of a list that reads well as a table: one of several flat objects. */
function columnsOf(items: unknown[]): string[] | undefined {
  const fits = (value: unknown): boolean => (typeof value === "string" ? isShort(value) : isScalar(value));
  if (items.length < 2 || !items.every((item) => isFields(item) && Object.values(item).every(fits))) return undefined;
  const columns = [...new Set(items.flatMap((item) => Object.keys(item as Fields)))];
  return columns.length > 0 && columns.length <= MOST_COLUMNS ? columns : undefined;
}

function Rows({ of: rows, columns, exact }: ValueProps<Fields[]> & { columns: string[] }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which the keyboard can do only to what has the focus
    <div class="rows" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {nameOf(column, exact)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {columns.map((column) => (
                <td key={column}>{Object.hasOwn(row, column) && <Value of={row[column]} exact={exact} />}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function List({ of: all, exact, depth }: ValueProps<unknown[]>): VNode {
  const [whole, setWhole] = useState(false);
  if (all.length === 0) return <Absent word={exact ? "an empty list" : "none"} />;
  const items = whole || exact ? all : all.slice(0, SHOWN_AT_FIRST);
  const columns = columnsOf(items);
  return (
    <>
      {columns ? (
        <Rows of={items as Fields[]} columns={columns} exact={exact} />
      ) : (
        <ul class={items.every(isScalar) ? "values" : "values nested"}>
          {items.map((item, index) => (
            <li key={index}>
              <Value of={item} exact={exact} depth={depth} />
            </li>
          ))}
        </ul>
      )}
      {items.length < all.length && (
        <button type="button" onClick={() => setWhole(true)}>
          Show all {number(all.length)}
        </button>
      )}
    </>
  );
}

/** Any JSON value, laid out for a person. */
export function Value({ of: value, exact, depth = 0 }: ValueProps): VNode {
  if (typeof value === "string") return <Text of={value} exact={exact} />;
  if (value === null || value === undefined) return <Absent word={exact ? "null" : "none"} />;
  if (typeof value === "boolean" && !exact) return <span>{value ? "Yes" : "No"}</span>;
  if (isScalar(value)) return <span>{String(value)}</span>;
  if (depth > DEEPEST) return exact ? <Pre>{inertJson(value)}</Pre> : <Code value={value} />;
  if (Array.isArray(value)) return <List of={value} exact={exact} depth={depth + 1} />;
  const fields = Object.entries(value);
  if (fields.length === 0) return <Absent word="nothing" />;
  const inline = (one: unknown): boolean =>
    typeof one === "string" ? isShort(one) : isScalar(one) || Object.keys(one as object).length === 0;
  return (
    <dl class="value">
      {fields.map(([key, one]) => (
        <div key={key} class={inline(one) ? undefined : "block"}>
          <dt>{nameOf(key, exact)}</dt>
          <dd>
            <Value of={one} exact={exact} depth={depth + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
