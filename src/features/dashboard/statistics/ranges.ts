import { DAY, HOUR, MINUTE } from "../../../core/clock.ts";

/** Each range has tallies of its own width, so showing one reads the same few rows however many calls there were. */
export const RANGES = {
  hour: { width: MINUTE, steps: 60 },
  day: { width: 15 * MINUTE, steps: 96 },
  week: { width: 2 * HOUR, steps: 84 },
  month: { width: DAY / 3, steps: 90 },
} as const;

export type RangeName = keyof typeof RANGES;
type Range = (typeof RANGES)[RangeName];

export const stepAt = ({ width }: Range, time: number): number => Math.floor(time / width) * width;

/** The start of the range's first step. Its last is the one in progress. */
export const startOf = (range: Range, now: number): number => stepAt(range, now) - (range.steps - 1) * range.width;
