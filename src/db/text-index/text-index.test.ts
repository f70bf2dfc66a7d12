import fc from "fast-check";
import { expect, test } from "vitest";
import { openTestHub } from "../../../test/support/hub.ts";
import { Scratch } from "../../../test/support/scratch.ts";
import { topOf } from "../../lib/text/top.ts";
import { IndexSearch } from "./index-search.ts";
import { estimateTokens, passage } from "./passage.ts";
import type { TextDocument } from "./postings.ts";
import { textIndexTables } from "./tables.ts";
import { TextIndex } from "./text-index.ts";

function openIndex() {
  const { db } = openTestHub(new Scratch()).host;
  db.script(textIndexTables("sample"));
  return { db, index: new TextIndex(db, "sample") };
}

test("after any adding and removing, a term finds exactly the documents of its shelf that hold it", () => {
  const { db, index } = openIndex();
  const word = fc.constantFrom("ant", "bee", "cat", "dog", "猫", "c++");
  const change = fc.record({ id: fc.nat(40), shelf: fc.nat(1), terms: fc.option(fc.array(word, { maxLength: 5 })) });
  const held = new Map<number, TextDocument>();
  const changes = fc.uniqueArray(change, { selector: ({ id }) => id });
  fc.assert(
    fc.property(changes, word, (batch, term) => {
      const added = batch.flatMap(({ terms, ...rest }) => (terms ? { ...rest, terms } : []));
      db.transaction(() => {
        index.remove(batch.map(({ id }) => id));
        index.add(added);
      });
      for (const { id } of batch) held.delete(id);
      for (const document of added) held.set(document.id, document);
      const holders = [...held.values()].filter(({ shelf, terms }) => shelf === 1 && terms.includes(term));
      expect(new IndexSearch(index, [1], new Map([[term, 1]])).candidates(100).sort()).toEqual(
        holders.map(({ id }) => id).sort(),
      );
    }),
  );
  db.run("INSERT INTO sample_postings (sample_postings) VALUES ('integrity-check')");
});

test("documents added one at a time rank as if added together, also once the postings are made anew", () => {
  const word = fc.constantFrom("ant", "bee", "cat", "postgres", "postgresql");
  const texts = fc.array(fc.tuple(fc.nat(1), fc.array(word, { maxLength: 4 })), { maxLength: 60, size: "max" });
  const { db } = openIndex();
  let made = 0;
  const fresh = () => {
    db.script(textIndexTables(`sample${++made}`));
    return new TextIndex(db, `sample${made}`);
  };
  fc.assert(
    fc.property(
      texts,
      fc.uniqueArray(word, { minLength: 1 }),
      fc.subarray([0, 1], { minLength: 1 }),
      (given, query, shelves) => {
        const documents = given.map(([shelf, terms], id) => ({ id, shelf, terms }));
        const found = (index: TextIndex) => {
          const search = new IndexSearch(index, shelves, new Map(query.map((term) => [term, 1])));
          return [search.terms, search.candidates(8)];
        };
        const [together, singly] = [fresh(), fresh()];
        together.add(documents);
        for (const document of documents) singly.add([document]);
        expect(found(singly)).toEqual(found(together));
        db.run(`INSERT INTO sample${made}_postings (sample${made}_postings) VALUES ('delete-all')`);
        singly.postAll();
        expect(found(singly)).toEqual(found(together));
      },
    ),
    { numRuns: 25 },
  );
});

test("a document that is posted during a search counts once", () => {
  const { index } = openIndex();
  index.add([{ id: 1, shelf: 0, terms: ["ant"] }]);
  const { postings } = index.read([0]);
  index.add(Array.from({ length: 50 }, (_, id) => ({ id: id + 2, shelf: 0, terms: ["bee"] })));
  expect(postings.of("ant")).toHaveLength(1);
});

test.each(["posted", "waiting"])(
  "an old document, %s, is found by terms that are each too common to read in full",
  (state) => {
    const { db, index } = openIndex();
    const colours = ["red", "green", "blue"];
    const others = Array.from({ length: 45_000 }, (_, id) => ({
      id: id + 1,
      shelf: 0,
      terms: [colours[id % 3], "x", "y"],
    }));
    const batches = [[{ id: 0, shelf: 0, terms: colours }], others];
    for (const batch of state === "posted" ? batches : batches.toReversed()) db.transaction(() => index.add(batch));
    expect(new IndexSearch(index, [0], new Map(colours.map((term) => [term, 1]))).candidates(10)[0]).toBe(0);
  },
);

test("a common term's frequency is near the truth, however its documents are spread", () => {
  const { db, index } = openIndex();
  const holds = {
    even: (id: number) => id % 3 === 0,
    early: (id: number) => id < 2000 || id === 29_999,
    late: (id: number) => id > 20_000 || id % 1000 === 0,
    rare: (id: number) => id % 31 === 0,
  };
  const documents = Array.from({ length: 30_000 }, (_, id) => ({
    id,
    shelf: 0,
    terms: Object.entries(holds).flatMap(([term, has]) => (has(id) ? term : [])),
  }));
  db.transaction(() => index.add(documents));
  const share = (term: string) =>
    index.read([0]).postings.frequency(term) / documents.filter(({ terms }) => terms.includes(term)).length;
  expect(share("rare")).toBe(1);
  for (const term of ["even", "early", "late"])
    expect(Math.abs(Math.log(share(term))), term).toBeLessThan(Math.log(2.5));
});

test("a filter that admits only old documents finds them by a term that is too common to read in full", () => {
  const { db, index } = openIndex();
  db.transaction(() => index.add(Array.from({ length: 15_000 }, (_, id) => ({ id, shelf: 0, terms: ["red"] }))));
  const search = new IndexSearch(index, [0], new Map([["red", 1]]));
  expect(search.candidates(10, (id) => id < 3, 5)).toEqual([2, 1, 0]);
  expect(search.candidates(2)).toEqual([14_999, 14_998]);
});

test("topOf agrees with a full sort", () => {
  fc.assert(
    fc.property(
      fc.array(fc.record({ score: fc.nat(5), tag: fc.nat() }), { maxLength: 200, size: "max" }),
      fc.integer({ min: 1, max: 4 }),
      fc.constantFrom(1, 3, 10, 50),
      (items, limit, oneIn) => {
        const admits = ({ tag }: { tag: number }) => tag % oneIn === 0;
        expect(topOf(items, limit, ({ score }) => score, admits)).toEqual(
          items
            .filter(admits)
            .toSorted((a, b) => b.score - a.score)
            .slice(0, limit),
        );
        expect(topOf(items, limit, ({ score }) => score)).toEqual(
          items.toSorted((a, b) => b.score - a.score).slice(0, limit),
        );
      },
    ),
  );
});

test("a passage is a part of its text that fits its budget", () => {
  const text = fc.string({
    unit: fc.constantFrom("word ", "cat", ". ", "\n", "猫", "🚀", "é"),
    maxLength: 300,
    size: "max",
  });
  fc.assert(
    fc.property(text, fc.integer({ min: 4, max: 60 }), (whole, tokens) => {
      const part = passage(whole, [{ term: "cat", weight: 1 }], tokens);
      expect(estimateTokens(part)).toBeLessThanOrEqual(tokens);
      expect(whole).toContain(part.replaceAll("…", ""));
      expect(part).not.toMatch(/\p{Surrogate}/u);
    }),
  );
});
