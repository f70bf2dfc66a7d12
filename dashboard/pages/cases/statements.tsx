import type { VNode } from "preact";
import { ApiError, callAndWait } from "../../api/request.ts";
import { useData } from "../../api/use-data.ts";
import { Store, useStore } from "../../state/store.ts";
import { ActionButton } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Choice, Field, Form, type Values } from "../../ui/form.tsx";
import { counted } from "../../ui/format.ts";
import { call } from "./call.ts";
import { type CaseFile, LIVE, passwords, useCase } from "./context.ts";

interface Outcome {
  status: "imported" | "question" | "refused" | "shown" | "not_statement";
  message?: string;
  question?: { argument: string; choices?: { value: string; label: string }[] };
  result?: { imported: number; duplicates: number; pending: number; replaced?: string; warnings: string[] };
}

type Answers = Record<string, string | boolean | undefined>;

interface Reading extends CaseFile, Outcome {
  caseId: string;
  answers: Answers;
}

/** How the reading of each statement in this tab has gone, by the file's id. */
const readings = new Store<Record<string, Reading>>({});

function forgetReading(id: string): void {
  const { [id]: _, ...others } = readings.value;
  readings.set(others);
}

/** The labels of the fields that say how a statement is written, by the argument that each gives. */
const FIELDS: Record<string, string> = {
  account: "Account name",
  currency: "Currency",
  date_order: "Dates",
  positive_is: "A positive amount",
  decimal_mark: "Decimals",
  sheet: "Sheet",
  date_column: "Date column",
  description_column: "Description column",
  amount_column: "Amount column",
  debit_column: "Debit column",
  credit_column: "Credit column",
  out_marks: "Marks of money out",
};

const VERDICTS: Partial<Record<Outcome["status"], string>> = {
  imported: "is a bank statement.",
  question: "raises a question.",
  refused: "could not be read for payments.",
  shown: "is kept private.",
};

const CHOICES: Record<string, Record<string, string>> = {
  date_order: { dmy: "Day first", mdy: "Month first" },
  positive_is: { in: "Money in", out: "Money out" },
  decimal_mark: { ".": "1,234.50", ",": "1.234,50" },
};

function summaryOf({ result, message = "" }: Outcome): string {
  if (!result) return message.replace(/\b[a-z]+_[a-z]+\b/g, (name) => (FIELDS[name] ? `“${FIELDS[name]}”` : name));
  const { imported, duplicates, pending, replaced, warnings } = result;
  const said = [
    `Read ${counted(imported + duplicates, "payment")}${replaced ? ", in place of the earlier reading" : ""}.`,
    duplicates > 0 && !replaced && `Spine had ${duplicates} of them already.`,
    pending > 0 && `Left out ${counted(pending, "pending payment")}.`,
    ...warnings,
  ];
  return said.filter(Boolean).join(" ");
}

/** Has the hub import a file if it is a statement. `Statements` shows the outcome, or the hub's next question. */
export async function readStatement(
  caseId: string,
  { id, filename }: CaseFile,
  answers: Answers = {},
): Promise<Outcome> {
  const outcome = await call<Outcome>("finance_read_evidence", {
    evidence_id: id,
    password: passwords.get(id),
    ...answers,
  });
  if (outcome.result && answers.password) passwords.set(id, String(answers.password));
  if (outcome.status !== "not_statement")
    readings.set({ ...readings.value, [id]: { ...outcome, id, filename, caseId, answers } });
  return outcome;
}

export interface Import {
  id: string;
  source: string;
  account: string;
  from: string | null;
  to: string | null;
  evidence_id: string | null;
}

/** Tells, in a confirmation, what `eraseWithPayments` will do with payments. */
export const ABOUT_PAYMENTS = "Payments that were read from an erased bank statement are erased too.";

/** Erases files with `erase`, and then their payments, which the hub would keep where no page shows them. */
export async function eraseWithPayments<Erased extends { ids?: string[] }>(
  case_id: string,
  erase: () => Promise<Erased>,
): Promise<Erased> {
  const listing = { case_id, limit: 10_000 };
  const { imports } = await call<{ imports: Import[] }>("finance_imports", listing);
  const erased = await erase();
  // Erasing a case takes all of its files, and names none.
  const isGone = (file: string | null): boolean => file !== null && (erased.ids?.includes(file) ?? true);
  for (const { id, caseId } of Object.values(readings.value)) if (caseId === case_id && isGone(id)) forgetReading(id);
  for (const id of new Set(imports.filter(({ evidence_id }) => isGone(evidence_id)).map((one) => one.id)))
    await call("finance_remove", { id });
  return erased;
}

/** Says how a statement is written, to correct a reading or to get past a question that does not fit. */
export function ReadingOptions({ label, file }: { label: string; file: CaseFile }): VNode {
  const { id } = useCase();
  async function read(values: Values): Promise<string> {
    const outcome = await readStatement(id, file, values);
    if (outcome.result) return `${file.filename} has been read again.`;
    if (outcome.question) return "Spine has a question about it, under Evidence.";
    throw new ApiError({ type: "refused", message: summaryOf(outcome) || "It does not read as a bank statement." });
  }
  return (
    <DialogButton label={label} title={`${label}: ${file.filename}`} look="quiet">
      {(close) => (
        <Form submit="Read again" action={read} onDone={close}>
          <p>
            Change only what is wrong. The new reading replaces the old one, so check your linked payments after it.
          </p>
          <div class="fields">
            {Object.entries(FIELDS).map(([name, text]) =>
              CHOICES[name] ? (
                <Choice key={name} label={text} name={name} of={{ "": "As Spine found", ...CHOICES[name] }} />
              ) : (
                <Field key={name} label={text} name={name} />
              ),
            )}
          </div>
          <p class="muted">Give a currency as three letters, such as USD, and a column by its heading.</p>
        </Form>
      )}
    </DialogButton>
  );
}

/** Imports a file that the hub did not take for a statement. */
export function ReadAsStatement(file: CaseFile): VNode | null {
  const { id, withheld } = useCase();
  if (withheld.includes(file.id)) return null;
  async function read(): Promise<string> {
    const outcome = await readStatement(id, file, { is_statement: true });
    return outcome.question ? "Spine has a question about it, under Evidence." : summaryOf(outcome);
  }
  return (
    <div class="row">
      <ActionButton label="Read it as a bank statement" look="quiet" work={read} />
    </div>
  );
}

function Report({ reading }: { reading: Reading }): VNode {
  const { id, caseId, filename, status, question, answers, result } = reading;
  const isFine = result?.warnings.length === 0;
  return (
    <section class={isFine ? "stack" : "stack request"} aria-label={filename} aria-live="polite">
      <p class={isFine ? "callout good" : undefined}>
        <strong>{filename}</strong> {VERDICTS[status]} {summaryOf(reading)}{" "}
        {result && "Under Payments, link those that belong to this case."}
      </p>
      {question && (
        <Form
          key={question.argument}
          submit="Answer"
          action={(answer) => readStatement(caseId, reading, { ...answers, ...answer })}
        >
          <Field
            label="Your answer"
            name={question.argument}
            secret={question.argument === "password"}
            required
            options={question.choices && ["", ...question.choices.map(({ value }) => value)]}
            labels={Object.fromEntries([
              ["", "Choose…"],
              ...(question.choices ?? []).map((one) => [one.value, one.label]),
            ])}
          />
        </Form>
      )}
      <div class="row">
        {!isFine && status !== "shown" && <ReadingOptions label="Say more about it" file={reading} />}
        <button type="button" class="quiet" onClick={() => forgetReading(id)}>
          {question ? "Later" : "Dismiss"}
        </button>
      </div>
    </section>
  );
}

/** Shows what came of reading statements, and offers those that the hub has recognised but not imported. */
export function Statements(): VNode {
  const { id } = useCase();
  const all = useStore(readings);
  type Unread = { unread: (CaseFile & { statement?: true })[] };
  const args = { case_id: id, types: ["added"], limit: 5000 };
  const { data } = useData(id, (signal) => callAndWait<Unread>("case_timeline", args, signal), LIVE);
  const waiting = data?.unread.filter((file) => file.statement && !all[file.id]) ?? [];
  return (
    <>
      {Object.values(all).map((reading) => reading.caseId === id && <Report key={reading.id} reading={reading} />)}
      {waiting.map((file) => (
        <div key={file.id} class="stack request">
          <div class="row spread">
            <p>
              <strong>{file.filename}</strong> looks like a bank statement.
            </p>
            <ActionButton label="Read its payments" work={() => readStatement(id, file)} />
          </div>
        </div>
      ))}
    </>
  );
}
