import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useAction, type Work } from "../api/use-action.ts";
import { announce } from "../state/notices.ts";
import { useQuery } from "../state/route.ts";
import { DialogButton } from "./dialog.tsx";
import { Form } from "./form.tsx";
import { Problem } from "./status.tsx";

export function ActionButton({ label, look, work }: { label: string; look?: string; work: Work }): VNode {
  const { busy, failure, run } = useAction();
  // The second half of a double click would allow the next request, or skip the next step.
  const onClick = ({ detail }: MouseEvent): unknown => detail < 2 && run(work);
  return (
    <>
      <button type="button" class={look} aria-disabled={busy} aria-busy={busy} onClick={onClick}>
        {label}
      </button>
      <Problem of={failure} />
    </>
  );
}

interface ConfirmProps {
  label: string;
  /** The name of the thing that the action affects. */
  what: string;
  look?: string;
  work: Work;
  children: ComponentChildren;
}

/** Asks for confirmation before an action that cannot be undone. */
export function Confirm({ label, what, look, work, children }: ConfirmProps): VNode {
  return (
    <DialogButton label={label} title={`${label} ${what}`} look={look}>
      {(close) => (
        <Form submit={label} danger action={work} onDone={close}>
          <p>{children}</p>
        </Form>
      )}
    </DialogButton>
  );
}

interface TickProps {
  label: string;
  checked: boolean;
  /** Without it, the box only shows the state. */
  work: false | ((checked: boolean) => Promise<unknown>);
}

/** A checkbox that acts at once. It changes only when the hub's state has, so it never shows what is not so. */
export function Tick({ label, checked, work }: TickProps): VNode {
  const { busy, failure, run } = useAction();
  function onClick(event: MouseEvent): void {
    event.preventDefault();
    if (work) void run(() => work(!checked));
  }
  return (
    <>
      <input type="checkbox" aria-label={label} aria-busy={busy} checked={checked} disabled={!work} onClick={onClick} />
      <Problem of={failure} />
    </>
  );
}

interface SwitchProps<Value extends string> {
  label: string;
  value: Value;
  options: Record<NoInfer<Value>, string>;
  onChange(value: NoInfer<Value>): void;
}

export function Switch<Value extends string>({ label, value, options, onChange }: SwitchProps<Value>): VNode {
  return (
    <fieldset class="switch" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </button>
      ))}
    </fieldset>
  );
}

/** A choice that the address keeps under `name`. `of` gives what to show for each value, where "" is no filter. */
export function Filter({ label, name, of }: { label: string; name: string; of: Record<string, string> }): VNode {
  const [value = "", setValue] = useQuery(name);
  const choices = Object.hasOwn(of, value) ? of : { ...of, [value]: value };
  return (
    <select aria-label={label} value={value} onChange={({ currentTarget }) => setValue(currentTarget.value)}>
      {Object.entries(choices).map(([choice, shown]) => (
        <option key={choice} value={choice}>
          {shown}
        </option>
      ))}
    </select>
  );
}

const TYPING_MS = 200;

interface SearchProps {
  label: string;
  /** The query in force, where the page keeps it in the address. */
  query?: string;
  onSearch(query: string): void;
}

/** Searches once the typing pauses. `/` brings the focus here. */
export function Search({ label, query, onSearch }: SearchProps): VNode {
  const [text, setText] = useState(query ?? "");
  useEffect(() => setText((typed) => (query === undefined || typed.trim() === query ? typed : query)), [query]);
  useEffect(() => {
    if (text.trim() === query) return undefined;
    const timer = setTimeout(() => onSearch(text.trim()), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={text}
      onInput={({ currentTarget }) => setText(currentTarget.value)}
    />
  );
}

/** A value that is shown once, to be copied. */
export function Copyable({ text }: { text: string }): VNode {
  const copy = (): Promise<void> => navigator.clipboard.writeText(text).then(() => announce("Copied."));
  return (
    <div class="copyable">
      <code>{text}</code>
      {"clipboard" in navigator && (
        <button type="button" onClick={copy}>
          Copy
        </button>
      )}
    </div>
  );
}
