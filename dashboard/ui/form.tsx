import { type ComponentChildren, createContext, Fragment, type VNode } from "preact";
import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../api/use-action.ts";
import { useDraft, useLeaveWarning } from "../state/drafts.ts";
import { BLANK, placeFailure } from "./failure-text.ts";

export type Values = Record<string, string | undefined>;

export function valuesOf(form: HTMLFormElement): Values {
  return Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== "")) as Values;
}

const controlsOf = (form: HTMLFormElement): HTMLInputElement[] => [
  ...form.querySelectorAll<HTMLInputElement>(":is(input, textarea, select)[name]"),
];

const textOf = ({ type, checked, value }: HTMLInputElement): string => (type === "checkbox" && !checked ? "" : value);

const textsOf = (controls: HTMLInputElement[]): Record<string, string> =>
  Object.fromEntries(controls.map((control) => [control.name, textOf(control)]));

/** What the browser can tell is wrong, before the hub is asked. */
function mistakesIn(controls: HTMLInputElement[]): Map<string, string> {
  const found = controls.map((control): [string, string] => {
    const blank = control.required && !control.validity.badInput && textOf(control).trim() === "";
    return [control.name, blank ? BLANK : control.validationMessage];
  });
  return new Map(found.filter(([, mistake]) => mistake !== ""));
}

interface Draft {
  texts: Record<string, string>;
  /** The version of the edited thing when the typing began. */
  version: string | undefined;
}

const FormState = createContext({ drafted: {} as Values, problems: new Map<string, string>() });

interface FormProps {
  submit: string;
  danger?: boolean;
  /** It cannot be sent yet. */
  disabled?: boolean;
  /** The name under which the typing is kept until it is saved, also while another page is shown. */
  draft?: string;
  /**
   * The hub's version of the thing that is edited. The fields follow it, unless there is typing to lose. The user is
   * then asked to choose between the two.
   */
  version?: string;
  /**
   * A field that was left empty has no value. `version` is the one that the typing began at, by which the hub refuses
   * a stale edit. Text that it resolves with is announced.
   */
  action(values: Values, version: string | undefined): Promise<unknown>;
  onDone?(): void;
  onDiscard?(): void;
  /** Called when the form is sent, even if a field is then found blank. */
  onAttempt?(): void;
  /** Further buttons, beside the one that submits. */
  buttons?: ComponentChildren;
  children?: ComponentChildren;
}

export function Form(props: FormProps): VNode {
  const { submit, danger, disabled, version, action, onDone, onAttempt, buttons, children } = props;
  const { busy, failure, run } = useAction();
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useDraft<Draft | undefined>(props.draft, undefined);
  const [sent, setSent] = useState({ texts: {} as Record<string, string>, mistakes: new Map<string, string>() });
  const [discards, setDiscards] = useState(0);
  const [quiet, setQuiet] = useState(false);
  const began = draft ? draft.version : version;
  const stale = began !== version;
  const placed = failure && !quiet ? placeFailure(failure, sent.texts) : undefined;
  const problems = placed?.byField ?? sent.mistakes;
  // A failure may have brought up a further field, to which it then belongs.
  useLayoutEffect(() => {
    const now = failure && form.current ? textsOf(controlsOf(form.current)) : undefined;
    if (now) setSent((last) => ({ ...last, texts: { ...now, ...last.texts } }));
  }, [failure]);
  useEffect(() => form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus(), [failure, sent]);

  useLeaveWarning(draft !== undefined && props.draft !== undefined);

  function remember({ currentTarget }: Event): void {
    const controls = controlsOf(currentTarget as HTMLFormElement).filter(({ type }) => type !== "password");
    if (props.draft === undefined && version === undefined) return;
    setDraft({ texts: { ...draft?.texts, ...textsOf(controls) }, version: began });
  }
  function discard(): void {
    setDraft(undefined);
    props.onDiscard?.();
    setDiscards(discards + 1);
    setSent({ texts: {}, mistakes: new Map() });
    setQuiet(true);
  }
  function keepMine(): void {
    setDraft(draft && { ...draft, version });
    setQuiet(true);
  }
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    // A dialog that was opened from this form has a form of its own.
    if (event.target !== form.current || !form.current || busy) return;
    const controls = controlsOf(form.current);
    const mistakes = mistakesIn(controls);
    const values = valuesOf(form.current);
    onAttempt?.();
    setSent({ texts: textsOf(controls), mistakes });
    setQuiet(mistakes.size > 0);
    if (mistakes.size > 0 || !(await run(() => action(values, began)))) return;
    setDraft(undefined);
    onDone?.();
  }
  return (
    <form ref={form} class="stack" autocomplete="off" noValidate onSubmit={onSubmit} onInput={remember}>
      {stale && !busy && (
        <div class="callout warn row" role="status">
          <span class="grow">This has been changed elsewhere since you began.</span>
          <button type="button" onClick={discard}>
            Load it, and drop my edits
          </button>
          <button type="button" onClick={keepMine}>
            Keep mine
          </button>
        </div>
      )}
      <FormState.Provider value={{ drafted: draft?.texts ?? {}, problems }}>
        <Fragment key={`${discards} ${began}`}>{children}</Fragment>
      </FormState.Provider>
      <div class="row">
        <button type="submit" class={danger ? "danger" : "primary"} aria-disabled={busy} disabled={disabled}>
          {busy ? "Working…" : submit}
        </button>
        {buttons}
        {draft && props.draft !== undefined && (
          <button type="button" class="quiet" onClick={discard}>
            Discard
          </button>
        )}
        {placed?.rest && (
          <p class="callout bad" role="alert">
            {placed.rest}
          </p>
        )}
      </div>
    </form>
  );
}

export interface FieldProps {
  label: string;
  name: string;
  hint?: string;
  initial?: string;
  placeholder?: string;
  required?: boolean;
  secret?: boolean;
  /** Turns the field into a text area. */
  rows?: number;
  /** Turns the field into a list of choices. */
  options?: readonly string[];
  /** What to show for each choice, where that is not its value. */
  labels?: Record<string, string>;
  type?: "date" | "time" | "number" | "email" | "url";
  mono?: boolean;
}

function Notes({ id, hint, problem }: { id: string; hint?: string; problem?: string }): VNode | null {
  if (!hint && !problem) return null;
  return (
    <div id={`${id}-notes`}>
      {problem && (
        <p class="mistake" role="alert">
          {problem}
        </p>
      )}
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Field(props: FieldProps): VNode {
  const { label, hint, initial: given, secret, rows, options, labels, type, mono, placeholder, ...rest } = props;
  const id = useId();
  const { drafted, problems } = useContext(FormState);
  const problem = problems.get(rest.name);
  const initial = Object.hasOwn(drafted, rest.name) ? drafted[rest.name] : given;
  const shared = {
    ...rest,
    id,
    "aria-describedby": (hint || problem) && `${id}-notes`,
    "aria-invalid": problem ? true : undefined,
    class: mono ? "mono" : undefined,
  };
  const typed = { ...shared, placeholder, defaultValue: initial, spellcheck: !mono && !secret };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared}>
          {options.map((option) => (
            <option key={option} value={option} selected={option === initial || undefined}>
              {labels?.[option] ?? option}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...typed} rows={rows} />
      ) : (
        <input
          {...typed}
          type={(secret ? "password" : (type ?? "text")) as "text"}
          step={type === "number" ? "any" : undefined}
        />
      )}
      <Notes id={id} hint={hint} problem={problem} />
    </div>
  );
}

/** A list of choices, given as what to show for each value. */
export function Choice({ of, ...field }: FieldProps & { of: Record<string, string> }): VNode {
  return <Field {...field} options={Object.keys(of)} labels={of} />;
}

/** A checkbox. Its value is "on", or it has none. */
export function Check(props: Pick<FieldProps, "label" | "name" | "hint"> & { initial?: boolean }): VNode {
  const { label, name, hint, initial } = props;
  const id = useId();
  const { drafted, problems } = useContext(FormState);
  const checked = Object.hasOwn(drafted, name) ? drafted[name] === "on" : initial;
  return (
    <div class="field">
      <label class="row">
        <input type="checkbox" name={name} defaultChecked={checked} aria-describedby={hint && `${id}-notes`} />
        {label}
      </label>
      <Notes id={id} hint={hint} problem={problems.get(name)} />
    </div>
  );
}
