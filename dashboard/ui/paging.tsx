import type { VNode } from "preact";
import { useState } from "preact/hooks";

interface Paging<Cursor> {
  /** Absent on the first page. */
  cursor: Cursor | undefined;
  buttons(next: Cursor | null | undefined, labels?: [back: string, on: string]): VNode | null;
}

/** Pages through a list by cursors. It starts again when `list` changes. */
export function usePaging<Cursor>(list = ""): Paging<Cursor> {
  const [state, setState] = useState({ list, trail: [] as Cursor[] });
  const trail = state.list === list ? state.trail : [];
  const move = (to: Cursor[]) => (): void => setState({ list, trail: to });
  return {
    cursor: trail.at(-1),
    buttons(next, [back, on] = ["Newer", "Older"]) {
      const last = next === null || next === undefined;
      if (last && trail.length === 0) return null;
      return (
        <footer class="row">
          <button type="button" disabled={trail.length === 0} onClick={move(trail.slice(0, -1))}>
            ← {back}
          </button>
          <button type="button" disabled={last} onClick={move(last ? trail : [...trail, next])}>
            {on} →
          </button>
        </footer>
      );
    },
  };
}
