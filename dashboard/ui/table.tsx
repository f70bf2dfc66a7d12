import type { ComponentChildren, VNode } from "preact";

interface Column<Row> {
  name: string;
  cell(row: Row): ComponentChildren;
  /** `main` takes the spare width, `extra` gives way in a narrow card, and `actions` has no visible heading. */
  as?: string;
}

interface TableProps<Row> {
  rows: readonly Row[];
  columns: (Column<Row> | false)[];
  keyOf(row: Row): string;
  empty: ComponentChildren;
}

export function Table<Row>({ rows, columns, keyOf, empty }: TableProps<Row>): VNode {
  if (rows.length === 0) return <>{empty}</>;
  const shown = columns.filter((column) => column !== false);
  return (
    <table class="list">
      <thead>
        <tr>
          {shown.map(({ name, as }) => (
            <th key={name} scope="col" class={as}>
              {as?.includes("actions") ? <span class="unseen">{name}</span> : name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {shown.map(({ name, cell, as }) => (
              <td key={name} class={as} data-name={name}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
