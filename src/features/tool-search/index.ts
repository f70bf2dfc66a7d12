import type { Feature, Services } from "../../core/feature.ts";
import type { Catalogue } from "../../pipeline/catalogue.ts";
import type { Stage } from "../../pipeline/stage.ts";
import { Learner } from "./learner.ts";
import { Lessons } from "./lessons.ts";
import { toolSearch } from "./tool-search.ts";

interface ToolSearchFeature extends Feature {
  /** Every call passes here: one that succeeds after a search teaches the ranking. */
  learn: Stage;
}

export function createToolSearch(services: Services, { catalogue }: { catalogue: Catalogue }): ToolSearchFeature {
  const lessons = new Lessons(services.host.db);
  const learner = new Learner(services, catalogue, lessons);
  return {
    tools: [toolSearch(services.host.config, catalogue, lessons, learner)],
    learn: learner.stage,
    start: () => learner.keepInMemory(),
  };
}
