import { CommanderError } from "commander";
import { warn } from "./output.ts";

export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Ends the command as wrongly used. */
export function usageError(message: string): never {
  warn(`spine: ${message}`);
  throw new CommanderError(2, "spine.usage", message);
}

/** Asks on the terminal for a text, which may not be empty. */
export async function askText(message: string): Promise<string> {
  const prompts = await import("@clack/prompts");
  const validate = (text = ""): string | undefined => (text.trim() ? undefined : "Type an answer.");
  const answer = await prompts.text({ message, validate, output: process.stderr });
  if (typeof answer === "string") return answer.trim();
  warn("Nothing was changed.");
  return process.exit(130);
}

/** Asks on the terminal. Without one, it names the flags that give the answer. */
export async function confirm(message: string, flags: string, initialValue = true): Promise<boolean> {
  if (!canAsk()) usageError(`There is no terminal to ask on: "${message}" Pass ${flags}. Nothing was changed.`);
  const prompts = await import("@clack/prompts");
  const answer = await prompts.confirm({ message, initialValue, output: process.stderr });
  if (typeof answer === "boolean") return answer;
  warn("Nothing was changed.");
  return process.exit(130);
}
