import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { connection, followEvents } from "../api/events.ts";
import { useApprovals } from "../pages/access/approvals.tsx";
import { useConfig } from "../pages/access/settings.tsx";
import { notice } from "../state/notices.ts";
import { href, route } from "../state/route.ts";
import { useStore } from "../state/store.ts";
import { capital, counted } from "../ui/format.ts";
import { Menu } from "./menu.tsx";
import { menuOf, type PageEntry, usablePages } from "./pages.ts";

function searchOnSlash(event: KeyboardEvent): void {
  const typing = (event.target as Element).closest("input, textarea, select, dialog");
  const search = document.querySelector<HTMLElement>("input[type=search]");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || typing || !search) return;
  event.preventDefault();
  search.focus();
}

function Notice(): VNode {
  return (
    <p class="notice" role="status">
      {useStore(notice)}
    </p>
  );
}

export function Shell(): VNode {
  const at = useStore(route);
  const lost = useStore(connection) === "lost";
  const pages = usablePages();
  const { name, label, view: View } = pages.find((page) => page.name === at.page) ?? (pages[0] as PageEntry);
  const waiting = useApprovals().data?.approvals.length ?? 0;
  const damaged = useConfig().data?.usable === false;
  const main = useRef<HTMLElement>(null);
  const place = `${name}/${at.id ?? ""}`;
  const firstPlace = useRef<string | undefined>(place);

  useEffect(followEvents, []);
  useEffect(() => {
    addEventListener("keydown", searchOnSlash);
    return () => removeEventListener("keydown", searchOnSlash);
  }, []);
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${label ?? capital(name)} · Spine`;
  }, [name, waiting]);
  // As after a real navigation, the keyboard and a screen reader start at the new page.
  useEffect(() => {
    if (firstPlace.current === place) return;
    firstPlace.current = undefined;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [place]);

  return (
    <div class="shell">
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <Menu pages={menuOf(pages)} current={name} waiting={waiting} />
      <main ref={main} tabIndex={-1}>
        <div class="banners" aria-live="polite">
          {lost && (
            <p class="callout bad">
              Spine cannot be reached, so this page may be out of date. If Spine has ended, open the dashboard again.
            </p>
          )}
          {damaged && name !== "settings" && (
            <p class="callout bad">
              The config cannot be read, so servers and rules may be missing. <a href={href("settings")}>Mend it</a>
            </p>
          )}
          {waiting > 0 && name !== "approvals" && (
            <p class="callout warn">
              {counted(waiting, "request")} {waiting === 1 ? "waits" : "wait"} for your approval.{" "}
              <a href={href("approvals")}>Review</a>
            </p>
          )}
        </div>
        <View key={place} {...at} id={name === at.page ? at.id : undefined} />
        <Notice />
      </main>
    </div>
  );
}
