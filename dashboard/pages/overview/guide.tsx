import type { VNode } from "preact";
import { ownerMay } from "../../api/account.ts";
import { href } from "../../state/route.ts";
import { Card } from "../../ui/layout.tsx";

export function Guide(): VNode {
  return (
    <Card title="Get started">
      <ol class="guide">
        <li>
          <strong>Connect a client</strong>
          <p>
            If your assistant opened this page, it is connected. For Claude Code, Cursor, VS Code or Codex,{" "}
            {ownerMay("client_list") && (
              <>
                use <a href={href("clients")}>Clients</a>, or{" "}
              </>
            )}
            run <code>spine install</code>.
          </p>
        </li>
        <li>
          <strong>Put servers behind Spine</strong>
          <p>
            <a href={href("servers")}>Add a server</a> by pasting the entry from its README. Its keys go into the vault,
            and it asks before it writes.
          </p>
        </li>
        <li>
          <strong>Make a call</strong>
          <p>
            Ask your assistant to remember something, or <a href={href("tools", "memory_persist")}>try a tool</a> here.
            Calls appear on this page as they finish.
          </p>
        </li>
      </ol>
    </Card>
  );
}
