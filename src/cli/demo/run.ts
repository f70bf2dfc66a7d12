import { messageOf } from "../../core/errors.ts";
import { print, warn } from "../output.ts";
import { beforeSpine, briefNewChat, install, recallChat } from "./chat-steps.ts";
import { DemoHome, type Step } from "./demo-home.ts";
import { buildCase, finishWorkflow, searchAndCall, surviveCrash } from "./steps.ts";

/** Each step starts from what those before it left. */
const STEPS: Step[] = [
  beforeSpine,
  install,
  briefNewChat,
  recallChat,
  surviveCrash,
  searchAndCall,
  finishWorkflow,
  buildCase,
];

/** Returns the exit code. */
export async function runDemo(): Promise<number> {
  const stage = new DemoHome();
  process.once("SIGINT", () => void stage.close().finally(() => process.exit(130)));
  print(`Everything below really runs, in ${stage.folder}. Your own settings are not touched.`);
  try {
    for (const [index, step] of STEPS.entries()) {
      print(`\n${index + 1}. ${step.title}`);
      await step.run(stage);
    }
    print(`\nAll ${STEPS.length} steps passed. \`spine install\` connects your own client.`);
    return 0;
  } catch (error) {
    warn(`\nThat step failed: ${messageOf(error)}`);
    if (stage.log) warn(`Spine's log:\n${stage.log.trim()}`);
    return 1;
  } finally {
    await stage.close();
  }
}
