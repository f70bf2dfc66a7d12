import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { route, useQuery } from "../state/route.ts";

interface Paging<Cursor> {
  /** Absent on the first page. */
  cursor: Cursor | undefined;
  buttons(next: Cursor | null | undefined, labels?: [back: string, on: string]): VNode | null;
}

function trailOf<Cursor>(text = ""): Cursor[] {
  try {
    return JSON.parse(`[${text}]`);
  } catch {
    return [];
  }
}

/** Brings the eyes and the keyboard to the start of the list that `button` belongs to. */
function toTop(button: Element): void {
  const list = button.closest<HTMLElement>(".card, dialog");
  if (!list) return;
  if (list instanceof HTMLDialogElement) list.scrollTo(0, 0);
  else if (list.getBoundingClientRect().top + scrollY < innerHeight / 2) scrollTo(0, 0);
  else list.scrollIntoView();
  list.tabIndex = -1;
  list.focus({ preventScroll: true });
}

/** Pages through a list by cursors, which the address holds under `name`. It starts again when `list` changes. */
export function usePaging<Cursor>(list = "", name = "page"): Paging<Cursor> {
  const [text, setText] = useQuery(name);
  const last = useRef({ list, text });
  const outdated = last.current.list !== list && last.current.text === text && text !== undefined;
  if (!outdated) last.current = { list, text };
  useEffect(() => {
    if (outdated) setText(undefined);
  }, [outdated]);
  // A list in a panel starts again when the panel next opens.
  useEffect(() => {
    const { page, id } = route.value;
    return () => {
      const now = route.value;
      if (now.page === page && now.id === id && now.query.has(name)) setText(undefined);
    };
  }, [name]);
  const trail = outdated ? [] : trailOf<Cursor>(text);
  const move = (to: Cursor[]) => (event: MouseEvent) => {
    setText(JSON.stringify(to).slice(1, -1));
    toTop(event.currentTarget as Element);
  };
  return {
    cursor: trail.at(-1),
    buttons(next, [back, on] = ["Newer", "Older"]) {
      const atEnd = next === null || next === undefined;
      if (atEnd && trail.length === 0) return null;
      return (
        <footer class="row">
          <button type="button" disabled={trail.length === 0} onClick={move(trail.slice(0, -1))}>
            ← {back}
          </button>
          <button type="button" disabled={atEnd} onClick={move(atEnd ? trail : [...trail, next])}>
            {on} →
          </button>
        </footer>
      );
    },
  };
}
