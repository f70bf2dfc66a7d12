import { PART_BYTES } from "../../core/network/through-proxies.ts";
import { ByteReader, decode, type Restored } from "../../modules/admin/index.ts";
import { RemoteHubConnection } from "../remote/connection.ts";
import { brokenConnection } from "../remote/failures.ts";
import type { ArchiveTarget } from "./target.ts";

/** Only the last request of a restore changes the hub. */
const HARMLESS = { method: "POST", safe: true };

async function* download(hub: RemoteHubConnection, secrets: boolean): AsyncGenerator<Uint8Array> {
  const { body } = await hub.request(`/api/export?secrets=${secrets}`, HARMLESS);
  try {
    yield* body ?? [];
  } catch (error) {
    throw brokenConnection(hub.base, error, true);
  }
}

async function upload(hub: RemoteHubConnection, path: string, bytes: AsyncIterable<Uint8Array>): Promise<void> {
  const reader = new ByteReader(bytes);
  for (let number = 0, size = PART_BYTES; size === PART_BYTES; number++) {
    const part = await reader.upTo(PART_BYTES);
    await hub.request(`${path}?part=${number}`, { ...HARMLESS, method: "PUT", body: part });
    size = part.length;
  }
}

export async function remoteTarget(): Promise<ArchiveTarget> {
  const hub = new RemoteHubConnection();
  await hub.identity();
  return {
    name: hub.base,
    export: (secrets, write) => write(decode(download(hub, secrets))),
    async restore(bytes, replace, projects) {
      const { id } = await hub.json<{ id: string }>(`/api/restores?replace=${replace}`, HARMLESS);
      const path = `/api/restores/${id}`;
      await upload(hub, path, bytes).catch(async (error: unknown) => {
        await hub.request(path, { method: "DELETE" }).catch(() => undefined);
        throw error;
      });
      return hub.json<Restored>(path, { json: { projects } });
    },
  };
}
