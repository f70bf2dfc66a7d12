import { useState } from "preact/hooks";
import { announce } from "../state/notices.ts";
import { emit } from "./events.ts";
import { type Failure, failureOf } from "./request.ts";
import { ACTION_DONE } from "./use-data.ts";

/** An action that the user starts. Any text that it resolves with is announced. */
export type Work = () => Promise<unknown>;

/** Ends an action that the user has thought better of. */
export class Declined extends Error {}

interface Action {
  busy: boolean;
  failure: Failure | undefined;
  /** Resolves with whether it worked. */
  run(work: Work): Promise<boolean>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false, failure: undefined });
  async function run(work: Work): Promise<boolean> {
    if (state.busy) return false;
    setState({ busy: true, failure: undefined });
    try {
      const said = await work();
      if (typeof said === "string") announce(said);
      setState({ busy: false, failure: undefined });
      return true;
    } catch (error) {
      setState({ busy: false, failure: error instanceof Declined ? undefined : failureOf(error) });
      return false;
    } finally {
      emit(ACTION_DONE);
    }
  }
  return { ...state, run };
}
