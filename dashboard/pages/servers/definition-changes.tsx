import type { VNode } from "preact";
import { inertLine } from "../../../src/lib/json/inert.ts";
import { may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { ActionButton } from "../../ui/controls.tsx";
import { DiffLines } from "../../ui/diff.tsx";
import { Card } from "../../ui/layout.tsx";
import { Status } from "../../ui/status.tsx";

interface Drift {
  id: string;
  server: string;
  changes: { tool: string; change: string; diff: string[] }[];
}

/** How tool definitions differ from those first seen, for one server or for all. */
export function DefinitionChanges({ only }: { only?: string }): VNode {
  const { data } = useTool<{ servers: Drift[] }>(may("pin_list") && "pin_list", {}, { everyMs: 10_000 });
  const drifts = data?.servers.filter(({ server }) => server === (only ?? server)) ?? [];
  const accept = (id: string) => (): Promise<string> =>
    call("pin_approve", { id }).then(() => "The new definitions are pinned.");
  return (
    <>
      {drifts.map(({ id, server, changes }) => (
        <Card
          key={id}
          title={`${server} has changed its tools`}
          actions={<ActionButton label="Accept changes" work={accept(id)} />}
        >
          <ul class="entries">
            {changes.map(({ tool, change, diff }) => (
              <li key={tool}>
                <div class="row">
                  <code>{inertLine(tool)}</code> <Status of={change} />
                </div>
                <DiffLines lines={diff} />
              </li>
            ))}
          </ul>
        </Card>
      ))}
    </>
  );
}
