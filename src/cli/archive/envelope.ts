import { createCipheriv, createDecipheriv, createHash, randomBytes, scryptSync } from "node:crypto";
import { promisify } from "node:util";
import { deflateRaw, deflateRawSync, inflateRaw } from "node:zlib";
import { SpineError } from "../../core/errors.ts";
import { MB } from "../../core/limits.ts";
import { ByteReader, damaged, FORMAT, tooNew } from "../../modules/admin/index.ts";
import { canAsk } from "../questions.ts";
import { readValue } from "../secrets/read-value.ts";

const MAGIC = Buffer.from("SPINE ARCHIVE\n");
const SALT_BYTES = 16;
/** After the magic: the format, whether it is encrypted, and the salt. */
const HEADER_BYTES = MAGIC.length + 2 + SALT_BYTES;
const BLOCK_BYTES = MB;
const HEAD_BYTES = 5;
const TAG_BYTES = 16;
const CHECK_BYTES = 32;
const SAMPLE_BYTES = 8192;
const DEFLATED = 1;
const LAST = 2;
const FAST = { level: 1 };
const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * MB };

interface Block {
  flags: number;
  body: Buffer;
  /** It covers the previous block's check and this block's header. */
  context: Buffer;
}

const checkOf = (...pieces: Uint8Array[]): Buffer =>
  pieces.reduce((hash, piece) => hash.update(piece), createHash("sha256")).digest();

const keyOf = (passphrase: string, header: Buffer): Buffer =>
  scryptSync(passphrase.normalize(), header.subarray(-SALT_BYTES), 32, SCRYPT);

/** Each archive has a key of its own, so a counter is a safe nonce. */
function nonceOf(count: number): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUInt32BE(count, 8);
  return nonce;
}

/** Most evidence is compressed already, and trying again would take longer than all the rest. */
function isCompressible(block: Buffer): boolean {
  const sample = block.subarray(block.length >> 1).subarray(0, SAMPLE_BYTES);
  return deflateRawSync(sample, FAST).length < 0.9 * sample.length;
}

/** The bytes of an archive's file, from those of its records. */
export async function* seal(content: AsyncIterable<Uint8Array>, passphrase?: string): AsyncGenerator<Uint8Array> {
  const salt = passphrase ? randomBytes(SALT_BYTES) : Buffer.alloc(SALT_BYTES);
  const header = Buffer.concat([MAGIC, Buffer.of(FORMAT, passphrase ? 1 : 0), salt]);
  const key = passphrase && keyOf(passphrase, header);
  const reader = new ByteReader(content);
  let check = checkOf(header);
  try {
    yield header;
    for (let count = 0, flags = 0; !(flags & LAST); count++) {
      let body = await reader.upTo(BLOCK_BYTES);
      flags = (body.length < BLOCK_BYTES ? LAST : 0) | (isCompressible(body) ? DEFLATED : 0);
      if (flags & DEFLATED) body = await promisify(deflateRaw)(body, FAST);
      const head = Buffer.of(flags, 0, 0, 0, 0);
      head.writeUInt32BE(body.length + (key ? TAG_BYTES : 0), 1);
      if (key) {
        const cipher = createCipheriv("aes-256-gcm", key, nonceOf(count)).setAAD(Buffer.concat([check, head]));
        body = Buffer.concat([cipher.update(body), cipher.final(), cipher.getAuthTag()]);
      }
      check = checkOf(check, head, body);
      yield* [head, body, check];
    }
  } finally {
    await reader.close();
  }
}

async function readHeader(reader: ByteReader): Promise<Buffer> {
  const header = await reader.upTo(HEADER_BYTES);
  if (!header.subarray(0, MAGIC.length).equals(MAGIC)) {
    throw new SpineError("validation", "This file is not a Spine archive.", { hint: "`spine backup FILE` makes one." });
  }
  if (header.length < HEADER_BYTES) throw damaged("is cut short");
  const format = header.readUInt8(MAGIC.length);
  if (format > FORMAT) throw tooNew(`its format is ${format}, and this one reads up to ${FORMAT}`);
  return header;
}

async function* blocksOf(reader: ByteReader, header: Buffer): AsyncGenerator<Block> {
  for (let check = checkOf(header), flags = 0, offset = HEADER_BYTES; !(flags & LAST); ) {
    const changed = (): SpineError => damaged(`is damaged in the block at byte ${offset}`);
    const head = await reader.exactly(HEAD_BYTES);
    if (head.readUInt32BE(1) > 2 * BLOCK_BYTES) throw changed();
    const body = await reader.exactly(head.readUInt32BE(1));
    const context = Buffer.concat([check, head]);
    check = checkOf(context, body);
    if (!check.equals(await reader.exactly(CHECK_BYTES))) throw changed();
    flags = head.readUInt8(0);
    offset += HEAD_BYTES + body.length + CHECK_BYTES;
    yield { flags, body, context };
  }
  await reader.requireEnd();
}

/** Reads the whole file, and throws unless every byte is as it was written. It needs no passphrase. */
export async function inspect(file: AsyncIterable<Uint8Array>): Promise<{ encrypted: boolean }> {
  const reader = new ByteReader(file);
  try {
    const header = await readHeader(reader);
    for await (const _block of blocksOf(reader, header));
    return { encrypted: header[MAGIC.length + 1] === 1 };
  } finally {
    await reader.close();
  }
}

function decrypt({ body, context }: Block, key: Buffer, count: number): Buffer {
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, nonceOf(count), { authTagLength: TAG_BYTES });
    decipher.setAAD(context).setAuthTag(body.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(body.subarray(0, -TAG_BYTES)), decipher.final()]);
  } catch {
    if (count > 0) throw damaged("was changed after it was encrypted");
    throw new SpineError("auth", "The passphrase is not this archive's.", { hint: "Give the one used to export it." });
  }
}

/** The reverse of `seal`. */
export async function* unseal(file: AsyncIterable<Uint8Array>, passphrase?: string): AsyncGenerator<Uint8Array> {
  const reader = new ByteReader(file);
  try {
    const header = await readHeader(reader);
    const key = passphrase && keyOf(passphrase, header);
    let count = 0;
    for await (const block of blocksOf(reader, header)) {
      const body = key ? decrypt(block, key, count++) : block.body;
      yield block.flags & DEFLATED ? await promisify(inflateRaw)(body, { maxOutputLength: BLOCK_BYTES }) : body;
    }
  } finally {
    await reader.close();
  }
}

const SHORTEST = 8;

export const givenPassphrase = (): string | undefined => process.env.SPINE_PASSPHRASE?.trim() || undefined;

/** `why` says what needs the passphrase. */
export async function askPassphrase(why: string): Promise<string> {
  const passphrase = givenPassphrase() ?? (canAsk() ? await readValue("Passphrase") : "");
  if (passphrase) return passphrase;
  throw new SpineError("validation", `${why}, so it needs a passphrase.`, {
    hint: "Type it on a terminal, or set SPINE_PASSPHRASE.",
  });
}

export async function newPassphrase(): Promise<string> {
  const passphrase = await askPassphrase("The archive is to hold secrets");
  const hint = "Anyone who gets the file can try guesses at leisure. Use several words.";
  if (passphrase.length < SHORTEST)
    throw new SpineError("validation", `The passphrase has fewer than ${SHORTEST} characters.`, { hint });
  if (givenPassphrase() || (await readValue("The same again")) === passphrase) return passphrase;
  throw new SpineError("validation", "The two passphrases differ.", { hint: "Run it again." });
}
