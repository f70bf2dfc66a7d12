import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ownerMay } from "../../api/account.ts";
import { call, failureOf } from "../../api/request.ts";
import { type Loading, useTool } from "../../api/use-data.ts";
import { askFirst } from "../../ui/confirm.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Diff } from "../../ui/diff.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { Page } from "../../ui/layout.tsx";
import { Loaded, Problem } from "../../ui/status.tsx";
import { CheckResult, type ServerCheck, testServer } from "../servers/check.tsx";
import type { Slot } from "../servers/server-table.tsx";

interface Config {
  text: string;
  version: string;
  usable: boolean;
  problems: { line: number; message: string }[];
}

const EXAMPLE = `{
  // Comments and trailing commas are allowed.
  "files": { "allow": ["~/Documents/Cases"] },
  "policy": { "files__write_*": "ask" },
}`;

export function useConfig(): Loading<Config> {
  return useTool<Config>(ownerMay("config_read") && "config_read", {}, { on: ["config."], everyMs: 5000 });
}

/** A text area has no line numbers. */
function selectLine(line: number | undefined): void {
  const editor = document.querySelector("textarea");
  if (!editor || line === undefined) return;
  const lines = editor.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
  editor.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  editor.focus();
  editor.scrollTop = (editor.scrollHeight * (line - 1)) / lines.length - editor.clientHeight / 2;
}

interface Saved extends Config {
  losses: string[];
  changed_servers: Slot[];
}

function confirmLosses(losses: string[]): Promise<void> {
  const text = (
    <>
      <p>Saving this text removes:</p>
      <ul class="values">
        {losses.map((loss) => (
          <li key={loss}>{loss}</li>
        ))}
      </ul>
    </>
  );
  return askFirst({ title: "Remove these from the config?", label: "Remove and save", text });
}

/** A server whose entry has changed is tested, since it would otherwise be "idle" until a call needs it. */
function Tested({ slot }: { slot: Slot }): VNode {
  const [{ data, failure }, setTested] = useState<Loading<ServerCheck>>({});
  useEffect(() => {
    testServer(slot).then(
      (check) => setTested({ data: check }),
      (error) => setTested({ failure: failureOf(error) }),
    );
  }, []);
  if (failure) return <Problem of={failure} />;
  return data ? <CheckResult slot={slot} check={data} linked /> : <p class="callout plain">Testing {slot.name}…</p>;
}

function Editor({ latest }: { latest: Config }): VNode {
  const [saved, setSaved] = useState<Saved | undefined>(undefined);
  const typed = (): string => document.querySelector("textarea")?.value ?? "";
  async function save({ text = "" }: Values, version: string | undefined): Promise<void> {
    const replace = (dry_run: boolean): Promise<Saved> =>
      call<Saved>("config_replace", { text, version, dry_run }).catch((error) => {
        selectLine(failureOf(error).line);
        throw error;
      });
    const { losses } = await replace(true);
    if (losses.length > 0) await confirmLosses(losses);
    setSaved(await replace(false));
    scrollTo(0, 0);
  }
  const { problems } = latest;
  const compare = (
    <DialogButton label="Show changes" title="Your changes to the saved config" side>
      {() => <Diff before={latest.text.replace(/\r\n?/g, "\n")} after={typed()} />}
    </DialogButton>
  );
  return (
    <div class="stack">
      {saved?.version === latest.version && (
        <>
          <p class={`callout ${problems.length > 0 ? "warn" : "good"}`} role="status">
            {problems.length > 0 ? "Saved, but not all of it is in use. See below." : "Saved. It is in use now."}
          </p>
          {saved.changed_servers.map((slot) => (
            <Tested key={JSON.stringify([slot, saved.version])} slot={slot} />
          ))}
        </>
      )}
      {problems.map(({ line, message }) => (
        <p key={line + message} class="callout warn">
          <button type="button" class="link" onClick={() => selectLine(line)}>
            Line {line}
          </button>
          : {message}
        </p>
      ))}
      <Form
        draft="config"
        version={latest.version}
        submit="Save"
        action={save}
        onAttempt={() => setSaved(undefined)}
        buttons={compare}
      >
        <Field label="config.json" name="text" rows={22} mono initial={latest.text} placeholder={EXAMPLE} />
      </Form>
    </div>
  );
}

export function Settings(): VNode {
  const config = useConfig();
  return (
    <Page
      title="Settings"
      about="Servers, policy, readable folders and limits. Keep keys in Secrets, and refer to them as ${secret:NAME}."
    >
      <section class="card">
        <Loaded from={config}>{(latest) => <Editor latest={latest} />}</Loaded>
      </section>
    </Page>
  );
}
