import * as z from "zod";

const NAME = String.raw`[a-z\d_-]+(\.[a-z\d_-]+)*`;
const HOST = new RegExp(String.raw`^(\*|((\*\.)?${NAME}|\[[\da-f:.]+\])(:\d{1,5})?)$`, "i");

const paths = z.array(z.string().min(1));

export const sandboxRulesSchema = z.strictObject({
  read: paths.optional().describe("Hidden files and folders that it may read."),
  write: paths.optional().describe("Further files and folders that it may write."),
  network: z
    .array(z.string().regex(HOST, 'Write a host as "api.example.com", "*.example.com" or "localhost:5432"'))
    .optional()
    .describe("The hosts that it may reach."),
});

export type SandboxRules = Required<z.output<typeof sandboxRulesSchema>>;

/** An entry's `sandbox` in its full form. Absent when the server runs unconfined. */
export function sandboxRules(setting: boolean | Partial<SandboxRules> | undefined): SandboxRules | undefined {
  if (!setting) return undefined;
  const { read = [], write = [], network = [] } = setting === true ? {} : setting;
  return { read, write, network };
}

/** The shortest `sandbox` that means these rules. */
export function sandboxSetting(rules: Partial<SandboxRules>): true | Partial<SandboxRules> {
  const lists = Object.entries(rules).flatMap(([key, list]) => (list?.length ? [[key, [...new Set(list)]]] : []));
  return lists.length === 0 || Object.fromEntries(lists);
}

const WEB_PORTS = [80, 443];
const isAddress = (host: string): boolean => /^(\[|[\d.]+$)/.test(host);
const isLocal = (host: string): boolean => isAddress(host) || /(^|\.)localhost$/.test(host);

/** How `network` would name exactly this destination. Absent for one that is not a plain host. */
export function destinationOf(given: string, port: number): string | undefined {
  const host = (given.includes(":") ? `[${given}]` : given).toLowerCase().replace(/\.$/, "");
  const destination = WEB_PORTS.includes(port) ? host : `${host}:${port}`;
  return host.length <= 253 && !host.includes("*") && HOST.test(destination) ? destination : undefined;
}

/** A rule without a port means the web's two. A wildcard never means an address, or this machine. */
export function allowsDestination(network: string[], destination: string, port: number): boolean {
  const host = destination.replace(/:\d+$/, "");
  return network.some((rule) => {
    const [name = "", ownPort] = rule.toLowerCase().split(/:(?=\d+$)/);
    if (ownPort ? Number(ownPort) !== port : !WEB_PORTS.includes(port)) return false;
    return name.startsWith("*") ? !isLocal(host) && host.endsWith(name.slice(1)) : name === host;
  });
}
