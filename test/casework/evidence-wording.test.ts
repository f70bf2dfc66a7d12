import { expect, test } from "vitest";
import { connect } from "../support/clients.ts";
import { Scratch } from "../support/scratch.ts";

const FILES = {
  "letter.txt": "The zorbel in the cellar was left dripping all winter.",
  "invoice.txt": "One quanner was replaced on the fourth floor.",
  "notice.txt": "The passenger lift is out of order until further notice.",
};

async function openCase() {
  const { data } = await connect(new Scratch());
  const { id: case_id } = await data("case_create", { title: "Repairs", case_type: "general" });
  for (const [filename, text] of Object.entries(FILES))
    await data("evidence_ingest", { case_id, filename, content: Buffer.from(text).toString("base64") });
  return async (query: string, also?: string[] | string) => {
    const { hits, weak } = await data("evidence_search", { case_id, query, also });
    return { files: hits.map(({ filename }) => filename), weak };
  };
}

test("evidence is found by the caller's other words, after what has the query's own, and by a misspelt word", async () => {
  const search = await openCase();
  expect(await search("flimjam", ["zorbel", "cellar", "dripping"])).toEqual({ files: ["letter.txt"] });
  expect(await search("quanner", "zorbel, nothing")).toEqual({ files: ["invoice.txt", "letter.txt"] });
  expect(await search("pasenger")).toEqual({ files: ["notice.txt"] });
});

test("a search of evidence is weak when it finds nothing, or little of what was asked", async () => {
  const search = await openCase();
  expect(await search("giraffe")).toEqual({ files: [], weak: true });
  expect(await search("giraffe enclosure permit for the winter")).toEqual({ files: ["letter.txt"], weak: true });
  expect(await search("giraffe", ["cellar", "neck", "zoo", "savanna"])).toEqual({ files: ["letter.txt"], weak: true });
});
