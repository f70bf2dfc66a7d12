import { Store } from "./store.ts";

const THEMES = ["auto", "light", "dark"] as const;
type Theme = (typeof THEMES)[number];

const KEY = "spine-theme";

export const theme = new Store<Theme>(THEMES.find((one) => one === localStorage.getItem(KEY)) ?? "auto");

/** Changes whenever the colours do, for what is drawn on a canvas. */
export const repaints = new Store(0);

function apply(): void {
  document.documentElement.dataset.theme = theme.value;
  repaints.set(repaints.value + 1);
}

export function followTheme(): void {
  apply();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", apply);
  theme.listen(() => {
    localStorage.setItem(KEY, theme.value);
    apply();
  });
}
