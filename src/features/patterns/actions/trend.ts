import { readHistory } from "../history.ts";
import type { Outcome } from "../learning/learner.ts";
import { LEARNERS } from "../learning/learners.ts";
import { liveOutcomes } from "../live-outcomes.ts";
import { listModels, type ModelRecord } from "../model-table.ts";
import { pace } from "../pace.ts";
import type { Action } from "../request.ts";
import type { Trend } from "../results.ts";
import { PATTERN_TYPES } from "../shapes.ts";
import { expectedAccuracy, namedModel, viewOf } from "./common.ts";

const LIVE_CALLS = 2000;
const FEWEST_TO_JUDGE = 20;
const NOTICEABLE = 0.02;
const LEAST_DEGRADATION = 0.05;

const UNMEASURED = { modelId: null, calls: 0, accuracy: null, expected_accuracy: null, degraded: null };

function liveFigures(record: ModelRecord, outcomes: Outcome[]): Trend["live"] {
  const figures = outcomes.length > 0 ? LEARNERS[record.type].figures(outcomes) : undefined;
  const expected = expectedAccuracy(record);
  // An AUC is only as sure as the rarer outcome is frequent.
  const failures = outcomes.filter(({ actual }) => actual === 1).length;
  const evidence = record.type === "prediction" ? Math.min(failures, outcomes.length - failures) : outcomes.length;
  const margin = Math.max(LEAST_DEGRADATION, 2 * Math.sqrt((expected * (1 - expected)) / evidence));
  return {
    modelId: record.id,
    calls: outcomes.length,
    accuracy: null,
    ...figures,
    expected_accuracy: expected,
    degraded: figures && outcomes.length >= FEWEST_TO_JUDGE ? figures.accuracy < expected - margin : null,
  };
}

/** The newer half of the versions beside the older half. */
function directionOf(models: ModelRecord[]): Trend["direction"] {
  const half = Math.floor(models.length / 2);
  if (half === 0) return null;
  const mean = (some: ModelRecord[]): number => some.reduce((sum, { findings }) => sum + findings.accuracy, 0) / half;
  const change = mean(models.slice(-half)) - mean(models.slice(0, half));
  return change > NOTICEABLE ? "improving" : change < -NOTICEABLE ? "declining" : "steady";
}

export const trend: Action = async (parts, request, { caller: { user }, signal }) => {
  const { host } = parts;
  const pause = pace(host, signal);
  const named = namedModel(host, user, request);
  const asked = named?.type ?? request.pattern_type;
  const past = await readHistory(parts, user, pause, (call) => call, LIVE_CALLS);
  const trends: Trend[] = [];
  for (const type of asked ? [asked] : PATTERN_TYPES) {
    const models = listModels(host, user, type).reverse();
    const measured = named ?? models.find(({ in_use }) => in_use);
    const live = measured ? liveFigures(measured, await liveOutcomes(host, measured, past, pause)) : UNMEASURED;
    trends.push({ pattern_type: type, history: models.map(viewOf), direction: directionOf(models), live });
  }
  return { trends };
};
