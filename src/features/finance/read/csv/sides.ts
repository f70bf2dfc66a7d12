import { fold } from "../../../../text/terms.ts";

const OUT = /^(d|dr|db|dbit|debit|debet|debito|s|soll|af|out|withdrawal|ausgang|belastung|cargo|debe|dare|-)$/;
const IN = /^(c|cr|crdt|credit|kredit|credito|h|haben|bij|in|deposit|eingang|gutschrift|abono|haber|avere|\+)$/;

export function sideOf(cell: string): "in" | "out" | undefined {
  const word = fold(cell).replace(/\.$/, "");
  return OUT.test(word) ? "out" : IN.test(word) ? "in" : undefined;
}
