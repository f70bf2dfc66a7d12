import type { Feature, Services } from "../../core/feature.ts";
import { toolCall, toolRead } from "./call-tools.ts";
import { LongResults } from "./long-results.ts";
import { resultRead } from "./result-read.ts";
import { toolBatch } from "./tool-batch.ts";

interface CatalogFeature extends Feature {
  longResults: LongResults;
}

/** The tools that reach all other tools. */
export function createCatalog(services: Services): CatalogFeature {
  const { host } = services;
  const longResults = new LongResults(services);
  return {
    longResults,
    tools: [toolCall, toolRead, toolBatch(host.clock), resultRead(host, longResults)],
    jobs: [longResults.expiry],
  };
}
