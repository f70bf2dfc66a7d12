import * as z from "zod";
import { isoTime } from "../../../core/clock.ts";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import type { Monitor } from "../monitor.ts";
import { countsOf, countsShape, serviceShape } from "../shapes.ts";
import type { Snapshots } from "../snapshots.ts";
import type { Surveyor } from "../surveyor.ts";

export function captureSnapshot(monitor: Monitor, surveyor: Surveyor, snapshots: Snapshots): Tool {
  return defineTool({
    name: "consciousness_capture_snapshot",
    description:
      "Probe every running server and watched service now, and store their health as a snapshot. Idle servers are not started.",
    group: "health",
    effect: "write",
    input: z.object({}),
    output: z.object({ id: z.string(), at: z.string(), ...countsShape.shape, services: z.array(serviceShape) }),
    examples: [{}],
    async handler(_args, { caller }) {
      await monitor.probeNow(caller);
      const survey = surveyor.survey(caller);
      const { id, at } = snapshots.save(caller.user, survey);
      return { id, at: isoTime(at), ...countsOf(survey), services: survey.services };
    },
  });
}
