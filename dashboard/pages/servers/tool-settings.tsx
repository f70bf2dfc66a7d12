import type { VNode } from "preact";
import { inertLine } from "../../../src/lib/json/inert.ts";
import { call } from "../../api/request.ts";
import { useAction } from "../../api/use-action.ts";
import { href } from "../../state/route.ts";
import { Switch, Tick } from "../../ui/controls.tsx";
import { Card, Empty } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Problem } from "../../ui/status.tsx";
import { Effect, type Tool } from "../tools/tool-table.tsx";
import type { Server } from "./server-table.tsx";

const PAGE = 50;
const ACTIONS = { allow: "Allow", ask: "Ask", deny: "Deny" };

export interface ServerTool extends Pick<Tool, "name" | "description" | "annotations"> {
  /** The name that Spine shows. */
  tool: string;
  on: boolean;
  action: keyof typeof ACTIONS;
}

function Row({ server: { name: server, project }, tool }: { server: Server; tool: ServerTool }): VNode {
  const { failure, run } = useAction();
  const { on, action, description } = tool;
  const name = inertLine(tool.name);
  const set = (setting: object): Promise<boolean> =>
    run(() => call("server_tool_set", { name: server, project, tool: tool.name, ...setting }));
  return (
    <li class={on ? undefined : "off"}>
      <Tick label={`Use ${name}`} checked={on} work={(checked) => set({ on: checked })} />
      <div class="clipped">
        {on && action !== "deny" ? (
          <a class="mono" href={href("tools", tool.tool, { project })}>
            {name}
          </a>
        ) : (
          <code>{name}</code>
        )}{" "}
        <Effect {...tool} />
        <small class="clipped">{description.slice(0, 300)}</small>
      </div>
      {on ? (
        <Switch label={`Calls of ${name}`} value={action} options={ACTIONS} onChange={(to) => set({ action: to })} />
      ) : (
        <span class="muted">Off</span>
      )}
      <Problem of={failure} />
    </li>
  );
}

export function ToolSettings({ server, tools }: { server: Server; tools: ServerTool[] }): VNode {
  const { cursor = 0, buttons } = usePaging<number>();
  const on = tools.filter((tool) => tool.on).length;
  if (tools.length === 0) {
    const why =
      server.status === "disabled" ? "Enable the server to see them." : "They are listed once it has answered.";
    return (
      <Card title="Tools">
        {server.status === "healthy" ? <Empty title="It has no tools" /> : <Empty title="No tools yet">{why}</Empty>}
      </Card>
    );
  }
  return (
    <Card title="Tools" actions={<small>{`${on} of ${tools.length} on`}</small>}>
      <p class="muted">
        Assistants do not see a tool that is off or denied. With Ask, a call waits for your approval.
        {server.client && ` ${server.client} applies its own rules first.`}
      </p>
      <ul class="tool-settings">
        {tools.slice(cursor, cursor + PAGE).map((tool) => (
          <Row key={tool.name} server={server} tool={tool} />
        ))}
      </ul>
      {buttons(cursor + PAGE < tools.length ? cursor + PAGE : null, ["Previous", "Next"])}
    </Card>
  );
}
