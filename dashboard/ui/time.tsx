import type { VNode } from "preact";
import { Store, useStore } from "../state/store.ts";
import { NONE } from "./format.ts";

const minutes = new Store(0);
setInterval(() => minutes.set(minutes.value + 1), 30_000);

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const full = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export const fullTime = (at: string): string => full.format(new Date(at));

const DAY = /^\d{4}-\d\d-\d\d$/;

/** The first and the last instant of a date field's day, in the browser's zone. */
export const dayStart = (local: string): string => new Date(`${local}T00:00`).toISOString();
export const dayEnd = (local: string): string => new Date(`${local}T23:59:59.999`).toISOString();

function ago(time: Date): string {
  const inMinutes = Math.round((time.getTime() - Date.now()) / 60_000);
  const distance = Math.abs(inMinutes);
  if (distance < 1) return time.getTime() > Date.now() + 1000 ? "in a moment" : "just now";
  if (distance < 60) return relative.format(inMinutes, "minute");
  if (distance < 24 * 60) return relative.format(Math.round(inMinutes / 60), "hour");
  return distance < 7 * 24 * 60 ? relative.format(Math.round(inMinutes / 24 / 60), "day") : day.format(time);
}

/** `exact` gives the time by the clock, and its date unless that is today. */
export function Time({ at, exact }: { at: string | null | undefined; exact?: boolean }): VNode {
  useStore(minutes);
  if (!at) return <span class="muted">{NONE}</span>;
  if (DAY.test(at)) return <time dateTime={at}>{day.format(new Date(dayStart(at)))}</time>;
  const time = new Date(at);
  const today = time.toDateString() === new Date().toDateString();
  return (
    <time dateTime={at} title={full.format(time)}>
      {exact ? (today ? clock : full).format(time) : ago(time)}
    </time>
  );
}
