import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { go, href, usePanel } from "../../state/route.ts";
import { Confirm } from "../../ui/controls.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Card, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import type { Definition } from "./definition.ts";
import { EditWorkflow } from "./edit-workflow.tsx";
import { RunList } from "./run-list.tsx";
import { StartRun } from "./start-run.tsx";
import { StepSettings, toolOf } from "./step-settings.tsx";

function Actions(workflow: Definition): VNode {
  const { name, version } = workflow;
  const editor = usePanel("edit");
  async function remove(): Promise<string> {
    await call("workflow_delete", { name });
    go(href("workflows"));
    return `${name} is deleted.`;
  }
  if (version === undefined) return <span class="tag">built in</span>;
  return (
    <>
      {may("workflow_save") && (
        <button type="button" onClick={() => editor.open("1")}>
          Edit
        </button>
      )}
      {may("workflow_delete") && (
        <Confirm label="Delete" what={name} work={remove}>
          Its runs go on and stay listed. A trigger or another workflow that calls it will fail.
        </Confirm>
      )}
      {editor.value && (
        <Dialog title={`Edit ${name}`} side onClose={editor.close}>
          <EditWorkflow of={workflow} onDone={editor.close} />
        </Dialog>
      )}
    </>
  );
}

function Steps({ name, description, inputs, steps, timeout_ms, version }: Definition): VNode {
  const editable = version !== undefined && steps.length > 1 && may("workflow_save");
  const remove = (index: number) => async (): Promise<string> => {
    // A description that only lists the steps is written again by the hub.
    const own = description === `Runs ${steps.map(toolOf).join(", then ")}.` ? undefined : description;
    const rest = { name, description: own, inputs, steps: steps.toSpliced(index, 1), timeout_ms };
    await call("workflow_save", { ...rest, replaces: version, drop_unread_inputs: true });
    return "The step is removed.";
  };
  return (
    <Card title="Steps">
      <ol class="entries">
        {steps.map((step, index) => (
          <li key={index}>
            <div class="row spread">
              <h3>
                {index + 1}. <code>{toolOf(step)}</code>
              </h3>
              {editable && (
                <Confirm key={version} label="Remove" what={`step ${index + 1}`} look="quiet" work={remove(index)}>
                  The inputs that no other step reads go with it.
                </Confirm>
              )}
            </div>
            <StepSettings {...step} />
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function WorkflowPage({ name }: { name: string }): VNode {
  const loading = useTool<Definition>("workflow_get", { name }, { on: ["workflow.saved", "workflow.deleted"] });
  const { data } = loading;
  return (
    <Page
      title={name}
      about={data?.description}
      back={["Workflows", href("workflows")]}
      actions={data && <Actions {...data} />}
    >
      <Loaded from={loading}>
        {(workflow) => (
          <div class="columns">
            <div class="stack">
              <Card title="Start a run">
                <StartRun {...workflow} />
              </Card>
              <RunList name={workflow.name} />
            </div>
            <div class="stack">
              <Steps {...workflow} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
