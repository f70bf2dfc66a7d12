import { expect, test } from "vitest";
import { chatMessages } from "./chat.ts";

const told = (text: string, order?: "dmy" | "mdy") =>
  chatMessages(text, order)?.map(({ date, author, body }) => [date, author, body]);

test("spaces that do not break count as spaces", () =>
  expect(told("3/14/24, 1:30 PM - Ana: Hi".replaceAll(" ", "\u00a0"))).toEqual([["2024-03-14T13:30", "Ana", "Hi"]]));

test("an Android message stays whole, and notices are left out", () => {
  const text = [
    "3/9/24, 12:05\u202fAM - Messages and calls are end-to-end encrypted. Tap to learn more.",
    "3/9/24, 12:06\u202fAM - Ana: Keys are back. Note: the door sticks",
    "",
    "and so does the window",
    '3/14/24, 12:30\u202fPM - Ana changed the subject to "Flat: 2B"',
    "3/14/24, 1:30\u202fPM - +1 555-0100: <Media omitted>",
  ].join("\n");
  expect(told(text)).toEqual([
    ["2024-03-09T00:06", "Ana", "Keys are back. Note: the door sticks\n\nand so does the window"],
    ["2024-03-14T13:30", "+1 555-0100", "<Media omitted>"],
  ]);
  const messages = chatMessages(text) ?? [];
  expect(messages.map(({ isPlaceholder }) => isPlaceholder)).toEqual([false, true]);
  for (const { bodyStart, end, body } of messages) expect(text.slice(bodyStart, end)).toBe(body);
});

test("an iPhone's notices are told from its files", () => {
  const text = [
    "[28.02.24, 18:40:12] Flat 2B: \u200eMessages and calls are end-to-end encrypted.",
    "[28.02.24, 18:41:00] ~\u202fBo: Hallo",
    "\u200e[29.02.24, 07:00:01] Bo: \u200e<attached: 00000012-PHOTO.jpg>",
  ].join("\r\n");
  expect(told(text)).toEqual([
    ["2024-02-28T18:41:00", "Bo", "Hallo"],
    ["2024-02-29T07:00:01", "Bo", "<attached: 00000012-PHOTO.jpg>"],
  ]);
});

test("the order of day and month is never guessed", () => {
  const chat = (...days: string[]) => days.map((day) => `${day}, 10:00 - Ana: Hi`).join("\n");
  const dates = (text: string, order?: "dmy" | "mdy") => told(text, order)?.map(([date]) => date);
  expect(dates(chat("03/03/2024", "04/03/2024"))).toEqual(["2024-03-03T10:00", undefined]);
  expect(dates(chat("04/03/2024"), "dmy")).toEqual(["2024-03-04T10:00"]);
  expect(dates(chat("04/03/2024", "01/04/2024"), "mdy")).toEqual(["2024-03-04T10:00", "2024-04-01T10:00"]);
  expect(dates(chat("2024-03-04"))).toEqual(["2024-03-04T10:00"]);
});

test("other text is no chat", () => {
  expect(told("Dear Ana,\n3/9/24, 10:00 - Bo: Hi")).toBeUndefined();
  expect(told("3/9/24, 10:00 - pump started")).toBeUndefined();
});
