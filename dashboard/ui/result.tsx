import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { parseExact } from "../../src/lib/json/exact-json.ts";
import { Code } from "./code.tsx";
import { Switch } from "./controls.tsx";
import { DiffLines } from "./diff.tsx";
import { bytes } from "./format.ts";
import { Value } from "./value.tsx";

/** A block of MCP content, or the resource in one. A server may send anything, so nothing here is sure. */
interface Block {
  type?: unknown;
  text?: unknown;
  data?: unknown;
  blob?: unknown;
  mimeType?: unknown;
  uri?: unknown;
  resource?: Block;
}

function jsonIn(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parseExact(text) : undefined;
  } catch {
    return undefined;
  }
}

function Text({ text }: { text: string }): VNode {
  const json = jsonIn(text);
  if (json !== undefined) return <Value of={json} />;
  const isPatch = text.length < 50_000 && /^@@ -\d+(,\d+)? \+\d+/m.test(text);
  if (!isPatch) return <Code value={text} />;
  const lines = text.trimEnd().split(/\r?\n/);
  return <DiffLines lines={lines.filter((line) => !/^(```|Index: |={10})/.test(line))} />;
}

function Binary({ data, type, name }: { data: string; type: string; name: string }): VNode {
  if (/^image\/[\w.+-]+$/.test(type))
    return <img class="picture" alt="What the tool returned" src={`data:${type};base64,${data}`} />;
  return (
    <a download={name} href={`data:application/octet-stream;base64,${data}`}>
      Download {name} ({type}, {bytes(0.75 * data.length)})
    </a>
  );
}

function Content({ block }: { block: Block | null }): VNode {
  const { text, data, blob, mimeType = "file", uri = "result" } = block?.resource ?? block ?? {};
  const encoded = data ?? blob;
  if (typeof text === "string") return <Text text={text} />;
  if (typeof encoded !== "string") return <Value of={block} />;
  return <Binary data={encoded} type={String(mimeType)} name={String(uri).split("/").at(-1) || "result"} />;
}

function Readable({ of: result }: { of: unknown }): VNode {
  if (typeof result === "string") return <Text text={result} />;
  const { content, structuredContent } = (result ?? {}) as { content?: unknown; structuredContent?: unknown };
  if (!Array.isArray(content) || !content.every((block) => typeof block?.type === "string"))
    return <Value of={result} />;
  if (content.length === 0) return <Value of={structuredContent ?? {}} />;
  return (
    <>
      {content.map((block, index) => (
        <div key={index}>
          <Content block={block} />
        </div>
      ))}
    </>
  );
}

/** What a tool returned: a server's content, or a built-in's object. */
export function ToolResult({ of: result }: { of: unknown }): VNode {
  const [way, setWay] = useState<"readable" | "json">("readable");
  return (
    <div class="stack">
      {way === "json" ? <Code value={result} /> : <Readable of={result} />}
      <div class="row">
        <Switch label="How to show it" value={way} options={{ readable: "Readable", json: "Raw" }} onChange={setWay} />
      </div>
    </div>
  );
}
