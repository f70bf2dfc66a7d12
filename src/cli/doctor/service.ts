import { hubReport } from "../hub/control.ts";
import { installedService } from "../service/install.ts";
import type { Check } from "./check.ts";

export const serviceCheck: Check = {
  name: "service",
  async run(home) {
    const service = installedService(home);
    if (!service) return [];
    const startedBy = (await hubReport())?.started_by;
    if (startedBy && startedBy !== "client") return [{ status: "ok", message: `The hub runs as ${service.title}.` }];
    return [
      {
        status: "warn",
        message: `The hub is installed as ${service.title}, which is not running.`,
        hint: `${service.notes[0]}\n\`spine service install\` starts it again, and \`spine service uninstall\` removes it.`,
      },
    ];
  },
};
