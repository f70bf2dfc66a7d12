import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { href, useQuery } from "../../state/route.ts";
import { Switch } from "../../ui/controls.tsx";
import { counted, percent } from "../../ui/format.ts";
import { Card, Empty, Meter, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { type Call, toolLabel } from "../sessions/call-details.tsx";
import { SaveWorkflow } from "../workflows/save-workflow.tsx";
import { type Model, Models, type PatternType, TYPES } from "./models.tsx";

interface Sequence {
  id: string;
  tools: string[];
  count: number;
  sessions: number;
}

const TITLES = Object.fromEntries(Object.entries(TYPES).map(([type, { title }]) => [type, title])) as Record<
  PatternType,
  string
>;

function NextTools(): VNode {
  const latest = useTool<{ calls: Call[] }>(
    may("session_calls") && "session_calls",
    { limit: 1 },
    { on: ["call."], gapMs: 1000 },
  );
  const last = latest.data?.calls[0];
  type Predicted = { prediction: { next: { tool: string; probability: number }[] | null } };
  const args = { action: "predict", in_session: last?.session };
  const predicted = useTool<Predicted>("neural_patterns", args, { on: ["call.", "pattern."], gapMs: 1000, keep: true });
  return (
    <Card title="Likely next tools">
      {last && (
        <p class="muted">
          After <code>{toolLabel(last.tool)}</code>, in <a href={href("sessions", last.session)}>the latest session</a>.
        </p>
      )}
      <Loaded from={predicted}>
        {({ prediction: { next } }) => (
          <Table
            rows={next ?? []}
            keyOf={({ tool }) => tool}
            empty={<Empty title="Nothing to predict from">This needs a trained model of the next tool.</Empty>}
            columns={[
              { name: "Tool", as: "main mono", cell: ({ tool }) => tool },
              { name: "Share", as: "actions", cell: ({ probability }) => <Meter share={probability} /> },
              { name: "Chance", as: "number", cell: ({ probability }) => percent(probability) },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Sequences(): VNode {
  const analysis = useTool<{ sequences: Sequence[] }>(
    "neural_patterns",
    { action: "analyze" },
    { on: ["call.", "session.deleted", "pattern."], gapMs: 2000 },
  );
  const entry = ({ id, tools, count, sessions }: Sequence): VNode => (
    <li key={id}>
      <code class="chain">{tools.join(" → ")}</code>
      <div class="row spread">
        <small>
          {counted(count, "time")} in {counted(sessions, "session")}
        </small>
        <SaveWorkflow from={{ from_sequence: id }} look="quiet" />
      </div>
    </li>
  );
  return (
    <Card title="Recurring sequences">
      <Loaded from={analysis}>
        {({ sequences }) =>
          sequences.length > 0 ? (
            <ul class="entries">{sequences.map(entry)}</ul>
          ) : (
            <Empty title="None yet">
              A chain of calls that you make in two sessions, or three times in one, appears here, ready to save as a
              workflow.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

export function Patterns(): VNode {
  const [chosen = "", setType] = useQuery("model");
  const type = Object.hasOwn(TYPES, chosen) ? (chosen as PatternType) : "coordination";
  const stats = useTool<{ statistics: { models: Model[] }[] }>(
    "neural_patterns",
    { action: "stats" },
    { on: ["pattern."] },
  );
  return (
    <Page
      title="Patterns"
      about="What Spine has learned from your calls."
      actions={<Switch label="Model" value={type} options={TITLES} onChange={setType} />}
    >
      <div class="columns">
        <Loaded from={stats}>
          {({ statistics }) => <Models key={type} type={type} models={statistics.flatMap(({ models }) => models)} />}
        </Loaded>
        <NextTools />
      </div>
      <Sequences />
    </Page>
  );
}
