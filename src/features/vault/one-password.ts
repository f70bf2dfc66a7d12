import * as z from "zod";
import { SECOND } from "../../core/clock.ts";
import { type ErrorType, messageOf, SpineError } from "../../core/errors.ts";
import type { Host } from "../../core/host.ts";
import { tryParseJson } from "../../core/json.ts";
import { withTimeLimit } from "../../core/time-limit.ts";

const ANSWER_MS = 15 * SECOND;
const REFERENCE = /^op:\/\/([^/]+)\/([^/]+)\/(?:([^/]+)\/)?([^/?]+)$/;
const ID = /^[\da-z]{26}$/;

const listing = z.array(z.object({ id: z.string(), name: z.string().optional(), title: z.string().optional() }));
const labelled = z.object({ id: z.string(), label: z.string().optional() });
const fullItem = z.object({
  sections: z.array(labelled).nullish(),
  fields: z
    .array(labelled.extend({ value: z.string().nullish(), section: z.object({ id: z.string() }).nullish() }))
    .nullish(),
});

export interface Connect {
  url: string;
  token: string;
}

/** What the reference names is not there, as opposed to Connect being out of reach. */
export class Absent extends SpineError {
  constructor(problem: string) {
    super("not_configured", `1Password ${problem}.`, {
      hint: "Check the op:// reference, and which vaults the Connect token may read.",
    });
  }
}

function passing(type: ErrorType, problem: string): SpineError {
  return new SpineError(type, `1Password Connect ${problem}.`, { fault: { ran: "no" } });
}

async function get<T>(host: Host, { url, token }: Connect, path: string, shape: z.ZodType<T>): Promise<T> {
  const limit = { ms: ANSWER_MS, expired: () => passing("timeout", `did not answer in ${ANSWER_MS / SECOND} s`) };
  const { status, body } = await withTimeLimit(host.clock, limit, undefined, (signal) =>
    host
      .fetch(`${url.replace(/(\/v1)?\/*$/, "")}/v1/${path}`, {
        headers: { authorization: `Bearer ${token}` },
        redirect: "manual",
        signal,
      })
      .then(async (response) => ({ status: response.status, body: await response.text() }))
      .catch((error: Error) => {
        signal.throwIfAborted();
        throw passing("network", `cannot be reached: ${messageOf(error.cause ?? error)}`);
      }),
  );
  if (status === 401) {
    throw new SpineError("auth", "1Password Connect refused the token.", {
      hint: "Renew onePassword.token in config.json, or OP_CONNECT_TOKEN.",
    });
  }
  if (status === 403 || status === 404) throw new Absent(`answered HTTP ${status} for /v1/${path}`);
  if (status === 429 || status >= 500)
    throw passing(status === 429 ? "rate_limit" : "unavailable", `answered HTTP ${status}`);
  const parsed = shape.safeParse(tryParseJson(body));
  if (status === 200 && parsed.success) return parsed.data;
  throw new SpineError("not_configured", `${url} does not answer as 1Password Connect does (HTTP ${status}).`, {
    hint: "Check onePassword.url in config.json, or OP_CONNECT_HOST.",
  });
}

/** As in 1Password's own tools, a part of a reference is an id, or a name in any letter case. */
function only<T extends { id: string; label?: string; name?: string; title?: string }>(
  all: T[],
  what: string,
  wanted: string,
): T {
  const named = all.filter(
    ({ label, name, title }) => (label ?? name ?? title)?.toLowerCase() === wanted.toLowerCase(),
  );
  const withId = all.filter(({ id }) => id === wanted);
  const [found, other] = withId.length > 0 ? withId : named;
  if (!found) throw new Absent(`has no ${what} "${wanted}"`);
  if (other) throw new Absent(`has more than one ${what} "${wanted}", so name it by its id`);
  return found;
}

/** The value that `op://vault/item/field` or `op://vault/item/section/field` has now. */
export async function readField(host: Host, connect: Connect, reference: string): Promise<string> {
  const [, vaultName, itemName, sectionName, fieldName] = REFERENCE.exec(reference.trim()) ?? [];
  if (!vaultName || !itemName || !fieldName) {
    throw new SpineError("not_configured", `${reference} is not a reference that Spine can read.`, {
      hint: "Write op://vault/item/field or op://vault/item/section/field.",
    });
  }
  const vault = only(await get(host, connect, "vaults", listing), "vault", vaultName);
  const items = `vaults/${encodeURIComponent(vault.id)}/items`;
  const filter = `?filter=${encodeURIComponent(`title eq ${JSON.stringify(itemName)}`)}`;
  const exact = ID.test(itemName) ? [] : await get(host, connect, items + filter, listing);
  const { id } = only(exact.length > 0 ? exact : await get(host, connect, items, listing), "item", itemName);
  const { sections, fields } = await get(host, connect, `${items}/${encodeURIComponent(id)}`, fullItem);
  const section = sectionName && only(sections ?? [], "section", sectionName);
  const candidates = (fields ?? []).filter((field) => !section || field.section?.id === section.id);
  const { value } = only(candidates, "field", fieldName);
  if (!value) throw new Absent(`has no value in the field "${fieldName}"`);
  return value;
}
