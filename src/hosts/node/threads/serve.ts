import { parentPort } from "node:worker_threads";
import { type ErrorOptions, type ErrorType, toSpineError } from "../../../core/errors.ts";
import type { CpuTask } from "../../../core/host/host.ts";

export interface Request {
  task: string;
  input: unknown;
}

export type Reply =
  { output: unknown } | { error: { type: ErrorType; message: string } & Pick<ErrorOptions, "hint" | "details"> };

/** Makes this thread answer the pool. */
export function serve(tasks: CpuTask[]): void {
  // Stdout belongs to the protocol, and a parser's warnings may quote a document.
  for (const stream of [process.stdout, process.stderr]) stream.write = () => true;
  // PDF.js leaves promises rejected when it drops a damaged file, by which time the thread has other work.
  process.on("unhandledRejection", () => undefined);
  // No stack leaves the thread, and csv-parse makes an error for each row of another width than the first.
  Error.stackTraceLimit = 0;
  const reply = (message: Reply): void => parentPort?.postMessage(message);
  parentPort?.on("message", async ({ task, input }: Request) => {
    try {
      const found = tasks.find(({ name }) => name === task);
      if (!found) throw new Error(`No task is named ${task}.`);
      reply({ output: await found.run(input as never) });
    } catch (error) {
      const { type, message, hint, details } = toSpineError(error);
      reply({ error: { type, message, hint, details } });
    }
  });
}
