import { useEffect, useState } from "preact/hooks";
import { CONNECTED, onEvent } from "./events.ts";
import { call, type Failure, failureOf, pause } from "./request.ts";

/** This event fires after each of the user's actions, since the hub has no event for some changes. */
export const ACTION_DONE = "acted";

interface Freshness {
  /** The data is read again after an event whose type has one of these prefixes. */
  on?: string[];
  everyMs?: number;
  /** The least time between two readings. */
  gapMs?: number;
  /** Whether to refresh the data while the tab is hidden. */
  urgent?: boolean;
  /** The last data stays on show while that of a new key is read. */
  keep?: boolean;
}

export interface Loading<Data> {
  data?: Data;
  failure?: Failure;
}

/** After one of these, the last data is no longer true, or no longer the user's to see. */
const FINAL = ["not_found", "denied", "auth"];

/** The last data outlives a failed read, and so does what is typed beside it. The shell says when the hub is gone. */
function following<Data>(last: Loading<Data>, next: Loading<Data>): Loading<Data> {
  if (!next.failure || FINAL.includes(next.failure.type)) return next;
  return next.failure.type === "offline" ? last : { data: last.data, failure: next.failure };
}

/** Reads data, and again when it may have changed. A null `key` reads nothing. */
export function useData<Data>(
  key: string | null,
  load: (signal: AbortSignal) => Promise<Data>,
  { on = [], everyMs, gapMs = 300, urgent, keep }: Freshness = {},
): Loading<Data> {
  const [state, setState] = useState<Loading<Data> & { key?: string }>({});
  useEffect(() => {
    if (key === null) return undefined;
    const gone = new AbortController();
    let [busy, stale, first] = [false, false, true];
    async function refresh(): Promise<void> {
      stale = true;
      if (busy || key === null) return;
      busy = true;
      while (stale && !gone.signal.aborted && (first || urgent || !document.hidden)) {
        [stale, first] = [false, false];
        const began = performance.now();
        const next = await load(gone.signal).then(
          (data): Loading<Data> => ({ data }),
          (error): Loading<Data> => ({ failure: failureOf(error) }),
        );
        if (gone.signal.aborted) return;
        setState((last) => ({ ...(last.key === key ? following(last, next) : next), key }));
        await pause(Math.max(gapMs, performance.now() - began));
      }
      busy = false;
    }
    void refresh();
    const unsubscribe = onEvent(
      (type) => [CONNECTED, ACTION_DONE, ...on].some((one) => type.startsWith(one)) && refresh(),
    );
    const timer = everyMs === undefined ? undefined : setInterval(refresh, everyMs);
    return () => {
      gone.abort();
      unsubscribe();
      clearInterval(timer);
    };
  }, [key, everyMs]);
  return state.key === key || (keep && key !== null) ? state : {};
}

export function useTool<Data>(tool: string | false, args: object = {}, freshness?: Freshness): Loading<Data> {
  const key = tool ? JSON.stringify([tool, args]) : null;
  return useData(key, (signal) => call<Data>(String(tool), args, signal), freshness);
}
