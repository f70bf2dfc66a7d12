// What goes into dist/. The program is CommonJS, since Node 20 can keep the compiled code of scripts only.
import { basename, join, normalize } from "node:path";
import { precomputed } from "./precomputed.mjs";

const at = (path) => join(import.meta.dirname, "..", path);

const bundle = (input, dir, output) => ({
  input,
  platform: "node",
  tsconfig: false,
  checks: { bundlerTimings: false },
  external: ["better-sqlite3"],
  transform: { target: "node20.19" },
  resolve: {
    mainFields: ["module", "main"],
    alias: {
      // This picks the SDK's light schema validator over Ajv, which is slow to load.
      "@modelcontextprotocol/server/_shims": at("node_modules/@modelcontextprotocol/server/dist/shimsBrowser.mjs"),
      "cloudflare:workers": at("src/hosts/node/serve/cloudflare-workers.ts"),
    },
  },
  treeshake: {
    moduleSideEffects: [
      // Its formatter fills tables of indentation as it loads, even where only the parser is used.
      { test: /jsonc-parser/, sideEffects: false },
      { test: /sandbox-runtime[\\/]dist[\\/]/, sideEffects: false },
      // Importing one name from a module's index.ts must not load the rest of that module.
      { test: /[\\/]src[\\/]modules[\\/]\w+[\\/]index\.ts$/, sideEffects: false },
    ],
  },
  output: {
    dir: at(dir),
    format: "cjs",
    strict: true,
    dynamicImportInCjs: false,
    chunkFileNames: "[name]-[hash].js",
    // Names stay, for stack traces.
    minify: { mangle: false, compress: { keepNames: { function: true, class: true } } },
    // V8 holds such text in half the memory.
    charset: "ascii",
    comments: false,
    ...output,
  },
});

const ES_MODULES = { format: "esm", entryFileNames: "[name].mjs", chunkFileNames: "[name]-[hash].mjs" };

const source = (...files) => {
  const paths = new Set(files.map((file) => at(file)));
  return (id) => paths.has(normalize(id));
};
const modules = (...names) => source(...names.map((name) => `src/modules/${name}/index.ts`));
const NAMED_IN_HELP = [
  "src/core/version.ts",
  "src/core/caller.ts",
  "src/core/credential-types.ts",
  "src/core/host/machine.ts",
];

/**
 * What a start needs, in a few files: each has these modules and all that they import, less what those before it took.
 * Larger files would be no quicker, and the process would keep up to 3 MB of the memory that V8 needed to parse one.
 */
const groups = [
  { name: "base", test: source("src/cli/error-text.ts", ...NAMED_IN_HELP) },
  {
    name: "core",
    test: source(
      "src/core/tool/tool.ts",
      "src/core/tool/define-tool.ts",
      "src/lib/json/portable-schema.ts",
      "src/migrations.ts",
    ),
  },
  { name: "security", test: modules("security") },
  { name: "gateway", test: modules("gateway") },
  { name: "memory", test: modules("memory", "patterns", "workflows") },
  {
    name: "hub",
    test: source("src/hosts/node/local-hub.ts", "src/hosts/node/local-caller.ts", "src/cli/forwarder/find-hub.ts"),
  },
  { name: "requests", test: source("src/server/mcp/requests.ts", "src/server/mcp/methods.ts") },
  { name: "protocol", test: /@modelcontextprotocol[\\/]server[\\/]dist[\\/]src-/ },
  { name: "mcp", test: source("src/server/mcp/connection.ts") },
];

/** The program only names a task. Its work, with libraries as large as PDF.js, is in the thread's bundle alone. */
const withoutTaskWork = {
  name: "without-task-work",
  resolveDynamicImport: (_, importer) => (basename(importer) === "tasks.ts" ? "\0task-work" : null),
  load: {
    filter: { id: /^\0task-work$/ },
    handler: () => 'throw new Error("A task runs only through host.offload.");',
  },
};

/** In a bundle of one file every import of Node's runs at the start, but a `require` runs only with the code that needs it. */
const lateBuiltIns = {
  name: "late-built-ins",
  resolveId: {
    filter: { id: /^node:(child_process|module|timers\/promises|vm)$/ },
    handler: (id, importer) => (importer.startsWith("\0") ? null : `\0late-${id}.cjs`),
  },
  load: {
    filter: { id: /^\0late-/ },
    handler: (id) => `module.exports = require("${id.slice("\0late-".length, -".cjs".length)}");`,
  },
};

/** The sandbox library needs node-forge only to open TLS connections, which Spine never has it do. */
const withoutCertificates = {
  name: "without-certificates",
  resolveId: { filter: { id: /^node-forge$/ }, handler: () => "\0node-forge" },
  load: { filter: { id: /^\0node-forge$/ }, handler: () => "export default { pki: {}, asn1: {} };" },
};

export const BUNDLES = {
  // One file, so that a forwarder that has started needs nothing that an upgrade may replace.
  bin: { ...bundle({ spine: at("src/cli/bin.ts") }, "dist", { codeSplitting: false }), plugins: [lateBuiltIns] },
  program: {
    ...bundle({ main: at("src/cli/main.ts") }, "dist/chunks", { codeSplitting: { groups } }),
    plugins: [withoutTaskWork, precomputed],
  },
  thread: {
    ...bundle({ thread: at("src/hosts/node/threads/thread.ts") }, "dist/thread", {
      ...ES_MODULES,
      // Apart from code that holds a character past Latin-1, which would double their size in memory.
      codeSplitting: { groups: [{ name: "words", test: /\.precomputed\.ts$/ }] },
    }),
    plugins: [precomputed],
  },
  sandbox: {
    ...bundle([at("src/cli/sandbox/launcher.ts"), at("src/cli/sandbox/node-proxy.ts")], "dist/sandbox"),
    plugins: [withoutCertificates],
  },
  demo: bundle([at("src/cli/demo/run.ts"), at("src/cli/demo/sample-server.ts")], "dist/demo"),
};
