import { Store, useStore } from "./store.ts";

/** `#/page/id?query`. It lives in the fragment, so the hub needs no routes and may sit under any prefix. */
export interface Route {
  page: string;
  id: string | undefined;
  query: URLSearchParams;
}

type Changes = Record<string, string | undefined>;

export function href(page: string, id?: string, query: Changes = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return `#/${page}${id === undefined ? "" : `/${encodeURIComponent(id)}`}${search.size > 0 ? `?${search}` : ""}`;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function parse(address = location.hash): Route {
  const [, page, id, query] = /^#?\/?([^/?]*)(?:\/([^?]+))?\/?(?:\?(.*))?/.exec(address) ?? [];
  return { page: page || "overview", id: id && decoded(id), query: new URLSearchParams(query) };
}

export const route = new Store(parse());

/** The open dialogs, outermost first. Each is a step in the tab's history, so that Back closes it. */
export const layers = new Store<string[]>(history.state?.layers ?? []);

// The stores change at once, and the history follows in order, because going back takes a moment.
let lastStep: Promise<unknown> = Promise.resolve();
let stepsWaiting = 0;
const LONGEST_BACK_MS = 3000;

function inOrder(step: () => unknown): void {
  stepsWaiting++;
  // Safari throws when the history changes too often. The page then goes on with an address that is behind.
  lastStep = lastStep
    .then(step)
    .catch(reportError)
    .finally(() => stepsWaiting--);
}

function back(steps: number): Promise<unknown> {
  history.go(-steps);
  return new Promise((resolve) => {
    addEventListener("popstate", resolve, { once: true });
    // No event comes if the earlier steps have dropped out of the history.
    setTimeout(resolve, LONGEST_BACK_MS);
  });
}

function show(address: string, open: string[], how: "pushState" | "replaceState"): void {
  layers.set(open);
  route.set(parse(address));
  inOrder(() => history[how]({ layers: open }, "", address));
}

function changed(changes: Changes, { page, id, query } = route.value): string {
  return href(page, id, { ...Object.fromEntries(query), ...changes });
}

addEventListener("popstate", () => {
  if (stepsWaiting > 0) return;
  layers.set(history.state?.layers ?? []);
  route.set(parse());
});

/** The sign-in code in the address, which is taken out of it and out of the tab's history. */
export function takeSignInCode(): string | undefined {
  const code = parse().query.get("code") ?? undefined;
  if (code !== undefined) show(changed({ code: undefined }, parse()), [], "replaceState");
  return code;
}

/** From inside a dialog, the new page takes that dialog's step, so that Back does not open it again. */
export function go(to: string): void {
  show(to, [], layers.value.length > 0 ? "replaceState" : "pushState");
}

/** Changes filters in the address, so that they survive a reload and a link. It adds no step to the tab's history. */
export function setQuery(changes: Changes): void {
  show(changed(changes), layers.value, "replaceState");
}

export function openLayer(name: string, changes: Changes = {}): void {
  if (layers.value.includes(name)) setQuery(changes);
  else show(changed(changes), [...layers.value, name], "pushState");
}

/** Also closes the dialogs above it. Filters that were changed meanwhile stay. */
export function closeLayer(name: string, changes?: Changes): void {
  const open = layers.value;
  const at = open.indexOf(name);
  if (at >= 0) inOrder(() => back(open.length - at));
  if (at >= 0 || changes) show(changed(changes ?? {}), at >= 0 ? open.slice(0, at) : open, "replaceState");
}

/** One filter of the address, and the function that sets it. */
export function useQuery(name: string): [value: string | undefined, set: (value: string | undefined) => void] {
  return [useStore(route).query.get(name) ?? undefined, (value) => setQuery({ [name]: value })];
}

interface Panel {
  /** What the panel shows, while it is open. */
  value: string | undefined;
  open(value: string): void;
  close(): void;
}

/** A panel that a link can name, a reload keeps, and Back closes. */
export function usePanel(name: string): Panel {
  const [value] = useQuery(name);
  return {
    value,
    open: (shown) => openLayer(name, { [name]: shown }),
    close() {
      if (route.value.query.get(name) === value) closeLayer(name, { [name]: undefined });
    },
  };
}
