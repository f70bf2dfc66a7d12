import fc from "fast-check";
import { expect, test } from "vitest";
import { splits } from "../../src/modules/patterns/learning/descent.ts";
import { calibrationError, rocAuc } from "../../src/modules/patterns/learning/learner.ts";
import { trainableRanker } from "../../src/modules/patterns/learning/ranker.ts";
import { findChains } from "../../src/modules/patterns/prediction/sequences.ts";

test("the AUC is the share of pairs in the right order", () => {
  const outcome = fc.record({ predicted: fc.nat(5), actual: fc.nat(1) });
  fc.assert(
    fc.property(fc.array(outcome), (outcomes) => {
      const scoresOf = (label: number) => outcomes.filter(({ actual }) => actual === label).map((one) => one.predicted);
      const pairs = scoresOf(1).flatMap((high) => scoresOf(0).map((low) => (Math.sign(high - low) + 1) / 2));
      expect(rocAuc(outcomes)).toBe(pairs.length ? pairs.reduce((sum, one) => sum + one) / pairs.length : undefined);
    }),
  );
});

test("errors in different bins of probability do not cancel", () => {
  const outcomes = [
    { predicted: 0.25, actual: 1 },
    { predicted: 0.75, actual: 0 },
  ];
  expect(calibrationError(outcomes)).toBe(0.75);
});

test("every group is held out once, whole, and with the same company as more arrive", () => {
  const episodesOf = (groups: number[]) => groups.map((group, session) => ({ session, group, steps: [] }));
  const foldsOf = (groups: number[]) =>
    splits(episodesOf(groups)).map(({ heldOut }) => heldOut.map(({ group }) => group));
  fc.assert(
    fc.property(
      fc.uniqueArray(fc.integer(), { minLength: 20, maxLength: 40 }),
      fc.array(fc.integer()),
      (old, added) => {
        expect(foldsOf(old).flat().sort()).toEqual(old.toSorted());
        const later = foldsOf([...old, ...old, ...added]).map((fold) =>
          [...new Set(fold)].filter((one) => old.includes(one)),
        );
        expect(later.filter(({ length }) => length > 0)).toEqual(foldsOf(old));
      },
    ),
  );
});

test("a ranker that will be measured starts from nothing that was fitted", () => {
  expect(new Set(trainableRanker(1, true).weights).size).toBe(3);
  expect(trainableRanker(1, false).weights).not.toEqual(trainableRanker(1, true).weights);
});

test("a chain occurs exactly where and as often as is said", async () => {
  const runs = fc.array(fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 12 }), { maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(runs, async (all) => {
      for (const { tools, places, count } of await findChains(all, () => undefined)) {
        const wanted = tools.join("");
        const found = all.flatMap((run, index) =>
          [...run.keys()].filter((start) => run.join("").startsWith(wanted, start)).map((start) => [index, start]),
        );
        expect([places(), count]).toEqual([found, found.length]);
      }
    }),
  );
});

test.each([
  [["abcdabcdabcdabcd"], ["abcd"]],
  [["abcdabcdabcdabcdab", "abcdabcdab"], ["abcd"]],
  [["xababab", "yabab"], ["ab"]],
  [["aba", "aba"], ["aba"]],
])("a loop is listed once, as one round: %j", async (runs, expected) => {
  const chains = await findChains(
    runs.map((run) => [...run]),
    () => undefined,
  );
  expect(chains.map(({ tools }) => tools.join(""))).toEqual(expected);
});
