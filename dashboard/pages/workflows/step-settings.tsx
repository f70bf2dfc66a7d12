import type { VNode } from "preact";
import { Facts } from "../../ui/layout.tsx";
import { Value } from "../../ui/value.tsx";
import { type WrittenStep, written } from "./definition.ts";

export const toolOf = ({ tool, workflow }: WrittenStep): string => tool ?? `The workflow ${workflow}`;

function afterFailure({ onError }: WrittenStep): string | false {
  if (Array.isArray(onError)) return `${onError.map(toolOf).join(", then ")} runs, and the run stops`;
  return onError === "continue" && "The run goes on";
}

/** What a step is told to do, with `{{…}}` where it reads an input or an earlier result. */
export function StepSettings(step: WrittenStep): VNode {
  const { description, output, pick, condition, forEach, needs = [] } = step;
  const args = step.args ?? step.arguments ?? {};
  const code = (value: unknown): VNode | false => value !== undefined && <code>{written(value)}</code>;
  return (
    <>
      {description && <p>{description}</p>}
      {written(args) !== "{}" && <Value of={args} />}
      <Facts
        of={[
          ["Waits for", [needs].flat().join(", ")],
          ["Only if", code(condition)],
          ["For each of", code(forEach)],
          ["Keeps only", code(pick)],
          ["Names its result", code(output)],
          ["If it fails", afterFailure(step)],
        ]}
      />
    </>
  );
}
