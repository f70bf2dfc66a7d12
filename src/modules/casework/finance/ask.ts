import { SpineError } from "../../../core/errors.ts";
import { canAnswer } from "../../../core/mcp.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { inertLine } from "../../../lib/json/inert.ts";
import { isObject } from "../../../lib/json/json.ts";
import { type ImportOptions, importOptions } from "./options.ts";
import { ImportRefusal, type Question } from "./statement.ts";

async function answerTo(message: string, question: Question, { peer, signal }: CallContext): Promise<unknown> {
  const method = "elicitation/create";
  // MCP forbids asking for a password in a form.
  if (question.argument === "password" || !peer || !canAnswer(peer.capabilities, { method })) return undefined;
  const { argument, choices, advice = "" } = question;
  const field = { type: "string", title: argument.replaceAll("_", " "), ...(choices && { enum: choices }) };
  const requestedSchema = { type: "object", properties: { [argument]: field }, required: [argument] };
  const form = { method, params: { message: inertLine(`${message} ${advice}`.trim()), requestedSchema } };
  const answer = (await peer.ask({ [argument]: form }, signal).catch(() => undefined))?.[argument];
  signal.throwIfAborted();
  return isObject(answer) && answer.action === "accept" && isObject(answer.content) && answer.content[argument];
}

function hintFor({ argument, choices, advice = "" }: Question): string {
  const values = choices ? `: ${choices.map((choice) => JSON.stringify(choice)).join(" or ")}` : "";
  return `Ask the user, then call finance_connect with ${argument}${values}. ${advice}`.trim();
}

/** Runs `attempt` again with each answer of the person's. What cannot be asked becomes an error that names the argument. */
export async function withAnswers<T>(
  source: string,
  given: ImportOptions,
  context: CallContext,
  attempt: (options: ImportOptions) => Promise<T>,
): Promise<T> {
  for (let options = given; ; ) {
    try {
      return await attempt(options);
    } catch (error) {
      if (!(error instanceof ImportRefusal)) throw error;
      const { question } = error;
      const problem = `${source} was not imported. ${error.message}`;
      if (!question) throw new SpineError("validation", problem, { hint: "Correct the file, or download it again." });
      const { argument, choices } = question;
      const answer =
        options[argument] === undefined && (await answerTo(`${source}: ${error.message}`, question, context));
      const answered = answer && importOptions.safeParse({ ...options, [argument]: answer }).data;
      const details = { argument, choices };
      if (!answered)
        throw new SpineError("validation", `${problem} Give ${argument}.`, { hint: hintFor(question), details });
      options = { ...answered, password: given.password };
    }
  }
}
