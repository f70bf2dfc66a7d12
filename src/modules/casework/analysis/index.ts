import type { Feature, Services } from "../../../core/feature.ts";
import { intelligenceAnalyze } from "../tools/intelligence-analyze.ts";
import type { AnalysisPorts } from "./analyze.ts";
import type { Passage } from "./document.ts";
import type { DatedEvent, Entity } from "./findings.ts";

export interface Analyzer {
  entities(text: string, signal: AbortSignal): Promise<Entity[]>;
  /** Returns each passage's dates in reading order. */
  dates(passages: Passage[], signal: AbortSignal): Promise<DatedEvent[][]>;
}

export function createAnalysis(services: Services, ports: AnalysisPorts): Analyzer & Feature {
  const { host } = services;
  return {
    tools: [intelligenceAnalyze(services, ports)],
    async entities(text, signal) {
      const { readDocument } = await import("./document.ts");
      const options = { analyses: ["entities"] as const, thorough: true, signal };
      return (await readDocument(host, { parts: [{ text }] }, options)).findings.entities;
    },
    dates: async (passages, signal) => (await import("./document.ts")).datesOfEach(host, passages, signal),
  };
}
