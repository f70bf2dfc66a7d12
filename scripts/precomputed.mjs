import { build } from "rolldown";

/** The files that went into precomputed modules, whose licences still apply. */
export const precomputedInputs = new Set();

const noteInputs = { name: "note-inputs", moduleParsed: ({ id }) => void precomputedInputs.add(id) };

async function evaluate(input) {
  const { output } = await build({ input, tsconfig: false, write: false, plugins: [noteInputs] });
  return import(`data:text/javascript;base64,${Buffer.from(output[0].code).toString("base64")}`);
}

// V8 reads JSON several times as quickly as the same literal.
const sourceOf = (value) =>
  typeof value === "string" ? JSON.stringify(value) : `JSON.parse(${JSON.stringify(JSON.stringify(value))})`;

/** Runs each `*.precomputed.ts` now, and bundles its exports in its place. They must be plain JSON. */
export const precomputed = {
  name: "precomputed",
  load: {
    filter: { id: /\.precomputed\.ts$/ },
    handler: async (id) =>
      Object.entries(await evaluate(id))
        .map(([name, value]) => `export const ${name} = ${sourceOf(value)};`)
        .join("\n"),
  },
};
