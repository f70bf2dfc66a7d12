import { useEffect, useMemo } from "preact/hooks";
import { token } from "../api/token.ts";
import { Store, useStore } from "./store.ts";

// A draft may hold a key, so it is kept in the page's memory and never in the browser's storage.
const drafts = new Map<string, Store<unknown>>();

token.listen(() => drafts.clear());

function draftOf(key: string | undefined): Store<unknown> {
  if (key === undefined) return new Store<unknown>(undefined);
  const draft = drafts.get(key) ?? new Store<unknown>(undefined);
  drafts.set(key, draft);
  return draft;
}

/** State that survives a visit to another page. Without a key, it ends with its component. */
export function useDraft<Value>(key: string | undefined, initial: Value): [Value, (value: Value) => void] {
  const draft = useMemo(() => draftOf(key), [key]);
  return [(useStore(draft) ?? initial) as Value, (value) => draft.set(value)];
}

/** No draft survives a reload, so the browser asks first while one is on show. */
export function useLeaveWarning(hasDraft: boolean): void {
  useEffect(() => {
    const warn = (event: Event): void => event.preventDefault();
    if (hasDraft) addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [hasDraft]);
}
