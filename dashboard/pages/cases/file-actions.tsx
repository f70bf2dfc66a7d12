import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { request } from "../../api/request.ts";
import { ActionButton, Confirm, Tick } from "../../ui/controls.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { counted } from "../../ui/format.ts";
import { call } from "./call.ts";
import { type CaseFile, type Details, mayReadStatements, type Place, passwords, useCase } from "./context.ts";
import { ABOUT_PAYMENTS, eraseWithPayments, readStatement } from "./statements.tsx";

const KEPT_FOR_SAVING_MS = 60_000;

/** Saves what the hub has at this path. A plain link could not carry the token. */
export async function download(path: string, filename: string): Promise<void> {
  const address = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href: address, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(address), KEPT_FOR_SAVING_MS);
}

/** A file's name, which opens it in the reader. */
export function FileLink(place: Place): VNode {
  const { read } = useCase();
  return (
    <button type="button" class="link" title={place.filename} onClick={() => read(place)}>
      {place.filename}
      {place.page ? `, page ${place.page}` : ""}
    </button>
  );
}

export function InExport({ id, filename }: CaseFile): VNode {
  const { id: case_id, withheld } = useCase();
  async function choose(include: boolean): Promise<string> {
    await call("case_update", { case_id, [include ? "disclose" : "withhold"]: [id] });
    if (!(await call<Details>("case_get", { case_id })).withheld.includes(id))
      return `${filename} goes into the export.`;
    return include
      ? `${filename} stays withheld, because a file inside it is withheld.`
      : `${filename} is withheld. The export lists it as such.`;
  }
  return <Tick label={`Export ${filename}`} checked={!withheld.includes(id)} work={may("case_update") && choose} />;
}

export function Unlock({ id, filename }: CaseFile): VNode {
  const caseId = useCase().id;
  async function unlock({ password = "" }: Values): Promise<string> {
    const wrong = { validation: "That password does not open it." };
    const { items } = await call<{ items: CaseFile[] }>("evidence_unlock", { id, password }, wrong);
    for (const item of items) passwords.set(item.id, password);
    for (const item of mayReadStatements() ? items : []) await readStatement(caseId, item);
    return `${filename} is unlocked.`;
  }
  return (
    <Form submit="Unlock" action={unlock}>
      <Field label="The file's password" name="password" secret required hint="Spine does not store it." />
    </Form>
  );
}

interface Erased {
  ids: string[];
  also_in: string[];
}

export function FileActions({ id, filename, onErased }: CaseFile & { onErased(): void }): VNode {
  const case_id = useCase().id;
  async function erase(): Promise<string> {
    const conflict = "It came inside another file, such as an e-mail or a zip. Erase that one, or withhold this one.";
    const { ids, also_in } = await eraseWithPayments(case_id, () =>
      call<Erased>("evidence_erase", { id }, { conflict }),
    );
    onErased();
    const inside = ids.length > 1 ? `, with ${counted(ids.length - 1, "file")} inside it` : "";
    const kept = also_in.length > 0 ? ` A copy stays in ${counted(also_in.length, "other case")}.` : "";
    return `${filename} is erased${inside}.${kept}`;
  }
  return (
    <div class="row">
      <ActionButton label="Download the original" work={() => download(`api/evidence/${id}/content`, filename)} />
      {may("evidence_erase") && (
        <Confirm label="Erase" what={filename} work={erase}>
          This erases the file for good, with its text, its events and the files inside it. {ABOUT_PAYMENTS} To keep it
          but leave it out of the export, untick it in the list instead.
        </Confirm>
      )}
    </div>
  );
}
