import { SpineError } from "../../../core/errors.ts";
import type { Lock, Services } from "../../../core/feature.ts";
import type { Host } from "../../../core/host/host.ts";
import type { Progress } from "../../../core/mcp.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { SECOND } from "../../../lib/clock.ts";
import { groupBy } from "../../../lib/group-by.ts";
import type { Pause, Schedule } from "../learning/descent.ts";
import type { Outcome } from "../learning/learner.ts";
import type { Step } from "../learning/steps.ts";
import {
  crossValidate,
  examplesIn,
  LEARNERS,
  type Measurement,
  outcomesOf,
  type Plan,
  planTraining,
  replay,
} from "../learning/trials.ts";
import type { PatternParts } from "../parts.ts";
import { findChains } from "../prediction/sequences.ts";
import { readTrainingData } from "../prediction/traces.ts";
import {
  type DataSource,
  DEFAULT_EPOCHS,
  type Figures,
  PATTERN_TYPES,
  type PatternType,
  type Sequence,
  TRAINED,
} from "../schemas.ts";
import { type HistorySize, setMark } from "./growth.ts";
import { readEpisodes } from "./history.ts";
import { listModels, type ModelRecord, modelInUse, type NewModel, saveModel } from "./model-table.ts";
import { periodicYield } from "./periodic-yield.ts";
import { encodeWeights, loadTrial } from "./weights.ts";

interface Verdict {
  use: boolean;
  reason: string;
}

/** What each baseline does, for a person. */
const RULES: Record<string, string> = {
  markov: "guess the tool that most often follows the last one",
  repeat_last: "guess the last tool again",
  most_frequent: "guess the most used tool",
  rate_per_tool: "expect each tool to fail as often as it has",
  median_per_tool: "expect each tool to take its usual time",
};

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

type Candidate = Pick<NewModel, "type" | "source" | "method"> & Pick<Measurement, "heldOut">;

interface Comparison {
  own: number;
  incumbent: number;
  sessions: string;
}

/**
 * Both accuracies, on the held-out sessions that the current model's trial weights did not see either. Where those give no
 * figure, all the held-out sessions are used, which can only favour the current model.
 */
async function compareModels(
  host: Host,
  { type, method, heldOut }: Candidate,
  current: ModelRecord,
  pause: Pause,
): Promise<Comparison> {
  const learner = LEARNERS[type];
  const { model, seen } = loadTrial(host, current);
  const known = new Set(seen);
  const unseen = heldOut.filter(({ episode }) => !known.has(episode.group) && !known.has(episode.session));
  const fair = unseen.length > 0 && learner.figures(outcomesOf(unseen, method)) !== undefined;
  const sessions = fair ? unseen : heldOut;
  const outcomes: Outcome[][] = [];
  for (const { episode } of sessions)
    outcomes.push(await replay(learner, { model, method: current.method }, episode, pause));
  const accuracyOf = (outcomes: Outcome[]): number => (learner.figures(outcomes) as Figures).accuracy;
  return {
    own: accuracyOf(outcomesOf(sessions, method)),
    incumbent: accuracyOf(outcomes.flat()),
    sessions: fair ? "sessions that neither saw" : "its held-out sessions",
  };
}

/** Whether a new model, or the baseline that beat it, takes the place of what answers now. */
async function decidePromotion(
  host: Host,
  candidate: Candidate,
  current: ModelRecord | undefined,
  pause: Pause,
): Promise<Verdict> {
  const trained = candidate.method === TRAINED;
  const summary = trained
    ? "The trained model does at least as well as every simple rule"
    : `A simple rule (${RULES[candidate.method] ?? candidate.method}) did better than the trained model`;
  const accepted = { use: true, reason: `${summary}, so Spine now uses ${trained ? "it" : "the rule"}.` };
  if (!current || (trained && current.method !== TRAINED)) return accepted;
  const stays = `version ${current.version} stays in use`;
  // A baseline replaces a trained model only by doing better on the user's own calls, since those are what it must
  // predict.
  if (!trained && current.method === TRAINED && candidate.source !== "history")
    return { use: false, reason: `${summary}, so ${stays}.` };
  const { own, incumbent, sessions } = await compareModels(host, candidate, current, pause);
  const scores = `On ${sessions}, it scored ${percent(own)} to version ${current.version}'s ${percent(incumbent)}`;
  return own >= incumbent
    ? { use: true, reason: `${accepted.reason} ${scores}.` }
    : { use: false, reason: `${summary}. ${scores}, so ${stays}.` };
}

const TOOLS_NOTED = 20;
const SEQUENCES_NOTED = 10;
const MAX_COMPARISONS = 50;

interface Training {
  user: string;
  type: PatternType;
  source: DataSource;
  plan: Plan;
  epochs: number;
  pause: Pause;
  /** When the work began, by `performance.now`. */
  started: number;
  progress?(update: Progress): void;
  lock: Lock;
}

function mostUsed(steps: Step[]): string[] {
  const byUse = [...groupBy(steps, ({ tool }) => tool)].sort(([, a], [, b]) => b.length - a.length);
  return byUse.slice(0, TOOLS_NOTED).map(([tool]) => tool);
}

/** The history's chains are found on request. Training data is not kept, so its chains are stored with the model. */
async function chainsIn({ type, source, plan, pause }: Training): Promise<Sequence[]> {
  if (type !== "coordination" || source === "history") return [];
  const runs = plan.episodes.map(({ steps }) => steps.filter(({ ok }) => ok).map(({ tool }) => tool));
  const chains = await findChains(runs, pause);
  return chains.slice(0, SEQUENCES_NOTED).map(({ places: _places, ...chain }) => ({ ...chain, source }));
}

/** Measures a model on held-out sessions, trains it again on them all, and stores it. */
export async function train(services: Services, training: Training): Promise<ModelRecord> {
  const { host } = services;
  const { user, type, source, plan, epochs, pause, progress, lock } = training;
  const learner = LEARNERS[type];
  const rounds = plan.folds.length + 1;
  const scheduleOf = (round: number): Schedule => ({
    epochs,
    measured: round < plan.folds.length,
    pause,
    onEpoch: (epoch, loss) =>
      progress?.({
        progress: round * epochs + epoch,
        total: rounds * epochs,
        message: `Round ${round + 1} of ${rounds}, epoch ${epoch}: loss ${loss.toFixed(4)}`,
      }),
  });
  const { trial, heldOut } = await crossValidate(learner, plan.folds, scheduleOf);
  const { model, curve } = await learner.fit(plan.episodes, scheduleOf(plan.folds.length));

  // The plan holds out enough for every figure to exist.
  const figuresOf = (method: string): Figures => learner.figures(outcomesOf(heldOut, method)) as Figures;
  const figures = figuresOf(TRAINED);
  const baselines = learner.baselines.map((name) => [name, figuresOf(name).accuracy] as const);
  const [baseline, baselineAccuracy] = baselines.reduce((best, one) => (one[1] > best[1] ? one : best));
  const method = figures.accuracy >= baselineAccuracy ? TRAINED : baseline;
  const examples = examplesIn(learner, plan.episodes);
  const measured = {
    ...figures,
    baseline,
    baseline_accuracy: baselineAccuracy,
    baselines: Object.fromEntries(baselines),
    examples: examples.length,
    sessions:
      plan.splitBy === "stretch" ? new Set(plan.episodes.map(({ session }) => session)).size : plan.episodes.length,
    held_out_examples: outcomesOf(heldOut, TRAINED).length,
    split_by: plan.splitBy,
    epochs: curve.losses.length,
    max_epochs: epochs,
    loss_curve: curve.losses.map((loss) => Number(loss.toFixed(5))),
    improvement_rate: curve.converged ? ("converged" as const) : ("improving" as const),
    tools: mostUsed(examples),
    sequences: await chainsIn(training),
  };
  const weights = encodeWeights(type, model, trial);

  // Another process may put a model in use while this one is being compared with the last.
  for (let attempt = 0; attempt < MAX_COMPARISONS; attempt++) {
    const current = modelInUse(host, user, type);
    const { use, reason } = await decidePromotion(host, { type, source, method, heldOut }, current, pause);
    const seconds = Math.ceil(performance.now() - training.started) / SECOND;
    const findings = { ...measured, training_time: seconds, promoted: use && method === TRAINED, reason };
    const saved = lock.commit(
      () =>
        modelInUse(host, user, type)?.id === current?.id &&
        saveModel(services, { user, type, source, method, findings }, weights, use),
    );
    if (saved) return saved;
  }
  throw new SpineError("conflict", "The model in use kept changing while this one was compared with it.");
}

/** Trains each type of model for which the user's history has enough calls, some of them new. */
export async function retrain(parts: PatternParts, size: HistorySize, lock: Lock, signal: AbortSignal): Promise<void> {
  const { host } = parts;
  const { user } = size;
  const pause = periodicYield(host, signal);
  try {
    const episodes = await readEpisodes(parts, user, pause);
    const newest = episodes.reduce((latest, { times }) => Math.max(latest, ...times), 0);
    for (const type of PATTERN_TYPES) {
      const started = performance.now();
      const last = listModels(host, user, type).find(({ source }) => source === "history");
      const plan = planTraining(LEARNERS[type], episodes);
      if (typeof plan === "string" || (last && last.created_at > newest)) continue;
      await train(parts, { user, type, source: "history", plan, epochs: DEFAULT_EPOCHS, pause, started, lock });
    }
  } finally {
    // A failure counts too, or the same history would fail at every run.
    if (!signal.aborted) lock.commit(() => setMark(host.db, size));
  }
}

interface TrainingRequest {
  pattern_type: PatternType;
  epochs: number;
  training_data?: string | unknown[];
}

export async function trainOnRequest(
  parts: PatternParts,
  { pattern_type: type, epochs, training_data: data }: TrainingRequest,
  { caller: { user }, signal, progress }: CallContext,
): Promise<ModelRecord> {
  signal.throwIfAborted();
  const started = performance.now();
  const pause = periodicYield(parts.host, signal);
  const source = data === undefined ? "history" : "training_data";
  const episodes = await (data === undefined
    ? readEpisodes(parts, user, pause)
    : readTrainingData(data, pause, parts.host.capacity));
  const plan = planTraining(LEARNERS[type], episodes);
  if (typeof plan === "string") {
    const current = source === "history" ? "the stored history" : source;
    throw new SpineError("validation", `There is too little to train on: ${current} has ${plan}.`, {
      hint: "Give more as training_data, or wait: Spine trains by itself once its history is long enough.",
    });
  }
  // A request holds no job's lock: only a cancellation takes away its right to commit.
  const lock: Lock = {
    commit(work) {
      signal.throwIfAborted();
      return parts.host.db.transaction(work);
    },
  };
  return train(parts, { user, type, source, plan, epochs, pause, started, progress, lock });
}
