import { SpineError } from "../../core/errors.ts";
import { findPrograms } from "../clients/paths.ts";

/** The programs that the library runs on Linux, and the packages that hold them. */
const PACKAGES = { bwrap: "bubblewrap", socat: "socat", rg: "ripgrep", bash: "bash", which: "which" };

const OR_TURN_OFF = "`spine sandbox NAME --off` lets the server run unconfined.";

/** Why no sandbox can be made on this machine, as far as that shows without trying. */
export function sandboxProblem(env: NodeJS.ProcessEnv): SpineError | undefined {
  const { platform, arch } = process;
  // On other processors the library would leave Unix sockets open, the hub's among them.
  if (platform !== "darwin" && !(platform === "linux" && (arch === "x64" || arch === "arm64"))) {
    return new SpineError(
      "not_configured",
      `A sandbox needs macOS, or Linux on x64 or arm64. This is ${platform} on ${arch}.`,
      {
        hint: `${platform === "win32" ? "Install WSL 2, and run Spine there. " : ""}${OR_TURN_OFF}`,
      },
    );
  }
  const needed = platform === "linux" ? Object.entries(PACKAGES) : [];
  const missing = needed.flatMap(([program, name]) => (findPrograms(program, env).length > 0 ? [] : name)).join(" ");
  if (!missing) return undefined;
  const message = `A sandbox needs programs that are not installed: run \`sudo apt install ${missing}\`, or the like.`;
  return new SpineError("not_configured", message, { hint: OR_TURN_OFF });
}

/** Explains a line in which the sandbox's own programs say that they could not start. */
export function setupFailure(line: string): SpineError | undefined {
  if (!/^(bwrap|apply-seccomp|sandbox-exec):/.test(line)) return undefined;
  const advice = /namespace|uid.map|RTM_NEWADDR|unshare|setgroups|proc\b/i.test(line)
    ? " It needs user namespaces: on Ubuntu, run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. Most containers, and WSL 1, have none."
    : "";
  return new SpineError("not_configured", `Its sandbox could not be made (${line}).${advice}`, { hint: OR_TURN_OFF });
}
