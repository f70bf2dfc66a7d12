// The import rules of docs/internals/architecture.md. Imports of types count too. Tests are exempt.
const MODULES = [
  "security",
  "gateway",
  "discovery",
  "memory",
  "patterns",
  "workflows",
  "connectors",
  "casework",
  "admin",
];

/** Each may import only those before it. */
const LAYERS = [
  "lib/",
  "core/",
  "db/",
  "pipeline/",
  ...MODULES.map((name) => `modules/${name}/`),
  "(migrations|storage)[.]ts",
  "hub[.]ts",
  "server/",
  "hosts/",
  "cli/",
];

const anyOf = (layers) => `^src/(${layers.join("|")})`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

const ENTRY_POINT = "^src/modules/[^/]+/index[.]ts$";
const NODE_ONLY = { pathNot: "^src/(hosts/node|cli)/" };

module.exports = {
  forbidden: [
    forbid("no-cycle", {}, { circular: true }),
    forbid("in-a-known-layer", { pathNot: anyOf(LAYERS) }, {}),
    ...LAYERS.slice(0, -1).map((layer, index) =>
      forbid("only-earlier-layers", { path: anyOf([layer]) }, { path: anyOf(LAYERS.slice(index + 1)) }),
    ),
    forbid("hosts-stay-apart", { path: "^src/hosts/([^/]+)/" }, { path: "^src/hosts/", pathNot: "^src/hosts/$1/" }),
    forbid(
      "through-index",
      { path: "^src/modules/([^/]+)/" },
      { path: "^src/modules/", pathNot: ["^src/modules/$1/", ENTRY_POINT, "/storage[.]ts$"] },
    ),
    // Opening the database and starting a thread must not load whole modules, so these three files may be named.
    forbid(
      "through-index",
      { pathNot: "^src/modules/" },
      { path: "^src/modules/", pathNot: [ENTRY_POINT, "/(migrations|storage|tasks)[.]ts$"] },
    ),
    forbid("node-only", NODE_ONLY, { dependencyTypes: ["core"], pathNot: "^(node:)?(crypto|buffer)$" }),
    forbid("node-only", NODE_ONLY, {
      path: "node_modules/(better-sqlite3|cross-spawn|undici|ws|@hono/node-server|@napi-rs/keyring)/",
    }),
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    exclude: { path: "^src/.*([.]test[.]ts|/built[.]js)$" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
