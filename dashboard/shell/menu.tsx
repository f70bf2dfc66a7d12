import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isMember, me, signOut } from "../api/account.ts";
import { connection } from "../api/events.ts";
import { href } from "../state/route.ts";
import { useStore } from "../state/store.ts";
import { theme } from "../state/theme.ts";
import { Confirm, Switch } from "../ui/controls.tsx";
import { capital } from "../ui/format.ts";
import { Status } from "../ui/status.tsx";
import type { PageEntry } from "./pages.ts";

interface MenuProps {
  pages: PageEntry[];
  current: string;
  waiting: number;
}

function SignOut(): VNode {
  if (isMember() && !me().linked) {
    return (
      <Confirm label="Sign out" what="of Spine" look="quiet" work={signOut}>
        You will need a new invitation to sign in again. Your clients stay connected.
      </Confirm>
    );
  }
  return (
    <button type="button" class="quiet" onClick={signOut}>
      Sign out
    </button>
  );
}

export function Menu({ pages, current, waiting }: MenuProps): VNode {
  const [unfolded, setUnfolded] = useState(false);
  useEffect(() => setUnfolded(false), [current]);
  const state = useStore(connection);
  const { user, scope, token, version } = me();
  return (
    <header class={unfolded ? "menu unfolded" : "menu"}>
      <div class="brand">
        <img src="assets/icon.svg" alt="" width="24" height="24" />
        <strong title={`Version ${version}`}>Spine</strong>
        <Status of={state === "lost" ? "offline" : state} tone={state === "lost" ? "bad" : undefined} />
        <button type="button" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          Menu
        </button>
      </div>
      <nav aria-label="Pages">
        {[...new Set(pages.map(({ group }) => group))].map((group) => (
          <div key={group}>
            <small>{group}</small>
            {pages
              .filter((page) => page.group === group)
              .map(({ name, label, icon }) => (
                <a key={name} href={href(name)} aria-current={name === current ? "page" : undefined}>
                  <svg viewBox="0 0 16 16" aria-hidden="true">
                    <path d={icon} />
                  </svg>
                  {label ?? capital(name)}
                  {name === "approvals" && waiting > 0 && <span class="count">{waiting}</span>}
                </a>
              ))}
          </div>
        ))}
      </nav>
      <div class="account">
        <Switch
          label="Theme"
          value={useStore(theme)}
          options={{ auto: "Auto", light: "Light", dark: "Dark" }}
          onChange={(to) => theme.set(to)}
        />
        <div class="row spread">
          <span class="muted clipped">{isMember() ? user : `${user} · ${scope}`}</span>
          {token && <SignOut />}
        </div>
      </div>
    </header>
  );
}
