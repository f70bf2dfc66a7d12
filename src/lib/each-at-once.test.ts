import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { eachAtOnce } from "./each-at-once.ts";

test("work overlaps up to the width, and a failure is thrown only once the rest has ended", async () => {
  const steps: string[] = [];
  const done = eachAtOnce(["a", "b", "c", "d"], 2, async (item) => {
    steps.push(`start ${item}`);
    await setImmediate();
    if (item === "b") throw new Error("b failed");
    steps.push(`end ${item}`);
  });
  await expect(done).rejects.toThrow("b failed");
  expect(steps).toEqual(["start a", "start b", "end a", "start c", "end c"]);
});
