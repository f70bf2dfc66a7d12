import type { Trainable } from "./descent.ts";
import { FEATURES } from "./tool-features.ts";

const BATCH = 8;
const RATE = 0.1;
const NEGLIGIBLE = 0.002;
const INITIAL_ACCUMULATOR = 0.01;
const MAX_REGULARISATION = 0.02;

// Fitted on four public sets of traces (see docs/internals/workflows-and-patterns.md).
// They help most when there are few sessions.
const FITTED_START = new Float32Array([
  2.12, 0.85, 0.04, 0.28, 1.09, 0.31, -0.12, 0.33, 0.37, 0.53, 0.97, 0.4, 0.52, 0.17, -0.2, -0.03, 0.23, -0.17, -0.2,
  -0.21, -0.06, 0.21, 0.16, 0.3, 0.23, -0.46, 0.22, 0.09, 0.45, 0.02, 0.12, 0.24, -0.22, 0.12, -0.09, 0.73, 0.23, 0.23,
  0.38, 0.19,
]);

// These weights trust the Markov chain, and let every other feature count a little.
const PLAIN_START = new Float32Array(FEATURES).fill(0.2);
PLAIN_START.set([2, 1]);

export interface Choice {
  features: Float32Array;
  /** The row of the tool that came next. */
  chosen: number;
}

/** The probability of each row: a softmax over scores from shared weights. */
export function rank(weights: Float32Array, features: Float32Array): number[] {
  const scores: number[] = [];
  const width = weights.length;
  for (let row = 0; row < features.length; row += width) {
    let score = 0;
    for (let index = 0; index < width; index++) score += (weights[index] as number) * (features[row + index] as number);
    scores.push(score);
  }
  const top = Math.max(...scores);
  const raised = scores.map((score) => Math.exp(score - top));
  const sum = raised.reduce((total, one) => total + one);
  return raised.map((one) => one / sum);
}

/**
 * Cross-entropy, followed by AdaGrad in small batches, and drawn back to the start: the more groups of sessions there
 * are, the further it may go. A model that will be `measured` starts plain, as the fitted start may know its test.
 */
export function trainableRanker(groups: number, measured: boolean): Trainable<Choice> {
  const start = measured ? PLAIN_START : FITTED_START;
  const weights = start.slice();
  const gradient = new Float32Array(FEATURES);
  const squares = new Float32Array(FEATURES).fill(INITIAL_ACCUMULATOR);
  const regularisation = Math.min(MAX_REGULARISATION, 1 / groups);
  let seen = 0;

  function update(): void {
    for (let index = 0; index < FEATURES; index++) {
      const drift = (weights[index] as number) - (start[index] as number);
      const slope = (gradient[index] as number) / BATCH + regularisation * drift;
      (squares[index] as number) += slope * slope;
      (weights[index] as number) -= (RATE * slope) / Math.sqrt(squares[index] as number);
    }
    gradient.fill(0);
  }

  return {
    weights,
    loss: ({ features, chosen }) => -Math.log((rank(weights, features)[chosen] as number) + 1e-9),
    learn({ features, chosen }) {
      const probabilities = rank(weights, features);
      for (let row = 0; row < probabilities.length; row++) {
        const error = (probabilities[row] as number) - Number(row === chosen);
        if (Math.abs(error) < NEGLIGIBLE) continue;
        for (let index = 0, width = gradient.length; index < width; index++)
          (gradient[index] as number) += error * (features[row * width + index] as number);
      }
      if (++seen % BATCH === 0) update();
    },
  };
}
