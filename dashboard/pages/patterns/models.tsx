import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { call, callAndWait } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { Chart } from "../../ui/chart.tsx";
import { ActionButton } from "../../ui/controls.tsx";
import { number, percent } from "../../ui/format.ts";
import { Card, Empty } from "../../ui/layout.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";

const LISTED = 5;

export const TYPES = {
  coordination: { title: "Next tool", measure: "How often the first guess is right" },
  prediction: { title: "Failure", measure: "How often a call that fails is rated riskier than one that works" },
  optimization: { title: "Duration", measure: "How often the estimate is within 2× of the true time" },
};

export type PatternType = keyof typeof TYPES;

export interface Model {
  modelId: string;
  version: number;
  pattern_type: PatternType;
  accuracy: number;
  baseline_accuracy: number;
  examples: number;
  in_use: boolean;
  answers_with: string;
  timestamp: string;
}

function Use({ modelId, version, in_use, answers_with }: Model): VNode {
  if (in_use) return <span class="tag good">{answers_with === "model" ? "in use" : "its rule is in use"}</span>;
  const rollBack = (): Promise<string> =>
    call("neural_patterns", { action: "rollback", modelId }).then(() => `Version ${version} is in use.`);
  return <ActionButton label="Use" look="quiet" work={rollBack} />;
}

/** What the hub decided when it made the latest version. */
function Verdict({ modelId, version, timestamp }: Model): VNode {
  const { data } = useTool<{ analysis: { reason: string } }>("neural_patterns", { action: "analyze", modelId });
  return (
    <p class="callout plain" role="status">
      <strong>
        Version {version}, <Time at={timestamp} />.
      </strong>{" "}
      {data?.analysis.reason}
    </p>
  );
}

export function Models({ type, models }: { type: PatternType; models: Model[] }): VNode {
  const versions = models.filter(({ pattern_type }) => pattern_type === type).sort((a, b) => a.version - b.version);
  const latest = versions.at(-1);
  const train = (): Promise<unknown> => callAndWait("neural_train", { pattern_type: type });
  return (
    <Card title="Accuracy by version" actions={may("neural_train") && <ActionButton label="Train now" work={train} />}>
      {latest && <Verdict {...latest} />}
      <p class="muted">{TYPES[type].measure}, on sessions kept out of training.</p>
      {versions.length > 0 && (
        <Chart
          summary="Accuracy of the model and of the best simple rule by version. The table below has the latest."
          xs={versions.map(({ version }) => version)}
          formatX={(version) => `v${version}`}
          format={(share) => `${Math.round(share * 100)}%`}
          scale="share"
          series={[
            { name: "Model", tone: "accent", values: versions.map(({ accuracy }) => accuracy) },
            {
              name: "Best simple rule",
              tone: "faint",
              values: versions.map(({ baseline_accuracy }) => baseline_accuracy),
            },
          ]}
        />
      )}
      <Table
        rows={versions.toReversed().filter(({ in_use }, index) => in_use || index < LISTED)}
        keyOf={({ modelId }) => modelId}
        empty={<Empty title="No model yet">Spine trains one by itself once the history has enough sessions.</Empty>}
        columns={[
          { name: "Version", cell: ({ version }) => `v${version}` },
          { name: "Trained", as: "muted spare", cell: ({ timestamp }) => <Time at={timestamp} /> },
          { name: "Examples", as: "number extra", cell: ({ examples }) => number(examples) },
          { name: "Model", as: "number", cell: ({ accuracy }) => percent(accuracy) },
          { name: "Simple rule", as: "number", cell: ({ baseline_accuracy }) => percent(baseline_accuracy) },
          { name: "Use", as: "actions wrapped", cell: (model) => <Use {...model} /> },
        ]}
      />
    </Card>
  );
}
