import type { VNode } from "preact";

/** What the hub did, though perhaps not as it was meant. */
export function Warnings({ of }: { of: string[] }): VNode {
  return (
    <>
      {of.map((warning) => (
        <p key={warning} class="callout warn" role="status">
          {warning}
        </p>
      ))}
    </>
  );
}

/** The names or globs in a field, between commas or spaces. */
export const listIn = (text = ""): string[] => text.split(/[\s,]+/).filter(Boolean);
