// Pins record each server's tool definitions, so that a later change is reported or waits for approval.

import { tenantOf } from "../../../core/access.ts";
import { type Caller, OWNER } from "../../../core/caller.ts";
import { messageOf, SpineError } from "../../../core/errors.ts";
import type { Feature, Services } from "../../../core/feature.ts";
import type { Host } from "../../../core/host/host.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import type { Tool, UpstreamOrigin } from "../../../core/tool/tool.ts";
import type { Cancel } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/ids.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { Stage } from "../../../pipeline/stage.ts";
import type { ApprovalsFeature } from "../approvals/index.ts";
import { SHARED_PIN } from "../approvals/request.ts";
import type { Chronicle } from "../chronicle/index.ts";
import { pinApprove } from "../tools/pin-approve.ts";
import { pinList } from "../tools/pin-list.ts";
import { changeOf, createChangeRecorder, pinnedText } from "./definitions.ts";
import { type Pin, type PinSet, PinStore, recordToolList, type ToolsSeen } from "./pin-store.ts";

interface PinsFeature extends Feature {
  seen: ToolsSeen;
  stage: Stage;
  /** Whether the tool's definition waits for approval, and so must not be shown to a model. */
  isHeld(caller: Caller, tool: Tool): boolean;
}

interface PinsPorts {
  wrappedServers(): string[];
  chronicle: Chronicle;
  consent: Pick<ApprovalsFeature, "require" | "isDenied" | "onApproved" | "serverNames">;
}

/** While the config cannot be read, no entry counts as removed. */
function hasEntry({ config: source }: Host, { server, project }: PinSet): boolean {
  const { config, problems } = source.current();
  // A project's key changes when its folder moves, so any project's entry of that name counts.
  const scopes = project === "" ? [config] : Object.values(config.projects);
  return (
    scopes.some(({ mcpServers }) => Object.hasOwn(mcpServers, server)) ||
    problems.some((problem) => problem.effect === "file" || problem.server === server)
  );
}

export function createPins({ host, events }: Services, { chronicle, consent, wrappedServers }: PinsPorts): PinsFeature {
  const record = createChangeRecorder(chronicle, events);
  const pinStore = new PinStore(host.db, record, (set) => hasEntry(host, set) || wrappedServers().includes(set.server));
  /** These lists could not be stored. The next call to a pinned server tries again. */
  const unsaved = new Map<string, () => void>();
  const running: Cancel[] = [];

  const seen: ToolsSeen = (server, user = "", tools, clientKind) => {
    const save = (): void => {
      const formerNames = consent.serverNames().formerNames(server.name, server.entry);
      recordToolList(host, pinStore, record, { server, user, tools, clientKind, formerNames });
      unsaved.delete(user + server.key);
    };
    try {
      save();
    } catch (error) {
      unsaved.set(user + server.key, save);
      host.log("warn", "A server's tools could not be pinned", { server: server.name, error: messageOf(error) });
    }
  };

  function requireSets(caller: Caller, upstream: UpstreamOrigin): [PinSet, ...PinSet[]] {
    const user = tenantOf(upstream.entry, caller);
    unsaved.get(user + upstream.key)?.();
    const [newest, ...older] = pinStore.ofTarget(user, upstream.key);
    if (!newest) throw new SpineError("unavailable", `The tools of server "${upstream.server}" are not pinned yet.`);
    return [newest, ...older];
  }

  function isHeld(caller: Caller, { upstream }: Tool): boolean {
    if (!upstream?.entry.pin) return false;
    const { key, name, definition } = upstream;
    const user = tenantOf(upstream.entry, caller);
    return !pinStore.isPinned(user, key, name, pinnedText(definition)) && pinStore.ofTarget(user, key).length > 0;
  }

  /** A renamed entry still needs the pins that it had under its old name. */
  function removeOrphans(): void {
    try {
      pinStore.removeOrphans(({ server }) => consent.serverNames().wasRenamed(server));
    } catch (error) {
      host.log("warn", "The pins of removed servers could not be dropped", { error: messageOf(error) });
    }
  }

  // An answer from the queue re-pins at once, for every client, without waiting for the call to come again.
  consent.onApproved((subject, person) => {
    if (!subject.startsWith("pin:")) return;
    for (const { set, pins } of pinStore.withChanges(person))
      pinStore.repin(
        set,
        pins.filter((pin) => subjectOf(set, pin) === subject),
      );
  });

  return {
    tools: [pinList(pinStore, removeOrphans), pinApprove(pinStore)],
    seen,
    stage: pinStage({ pinStore, consent, requireSets, isHeld }),
    isHeld,
    start: () => void running.push(host.clock.after(0, removeOrphans), host.config.onChange(removeOrphans)),
    close() {
      for (const cancel of running) cancel();
    },
  };
}

interface PinStageParts {
  pinStore: PinStore;
  consent: Pick<ApprovalsFeature, "require" | "isDenied">;
  /** The sets of a server that has listed its tools. Throws if they could not be pinned. */
  requireSets(caller: Caller, upstream: UpstreamOrigin): [PinSet, ...PinSet[]];
  isHeld(caller: Caller, tool: Tool): boolean;
}

export function subjectOf(set: PinSet, { latest }: Pin): string {
  return `${set.user === "" ? SHARED_PIN : "pin:"}${set.id}:${sha256(latest ?? "").slice(0, 32)}`;
}

export function pinStage({ pinStore, consent, requireSets, isHeld }: PinStageParts): Stage {
  async function check(name: string, upstream: UpstreamOrigin, live: JsonObject, context: CallContext): Promise<void> {
    const { server, entry, name: tool } = upstream;
    const latest = pinnedText(live);
    if (pinStore.isPinned(tenantOf(entry, context.caller), upstream.key, tool, latest)) return;
    const sets = requireSets(context.caller, upstream);
    const set = sets.find((one) => pinStore.pin(one, tool)?.latest === latest) ?? sets[0];
    const pin = { tool, pinned: pinStore.pin(set, tool)?.pinned ?? null, latest };
    if (pin.pinned === pin.latest) return;
    const { change, diff } = changeOf(tool, pin.pinned, pin.latest);
    const summary = `Accept the definition of ${name}, which server "${server}" has ${change} since it was pinned.`;
    // A shared server's pins protect everyone, so another user's client cannot accept a change by itself.
    const peer = entry.shared && context.caller.user !== OWNER ? undefined : context.peer;
    await consent.require(
      { subject: subjectOf(set, pin), summary, detail: { server, tool, diff }, widest: "once" },
      { ...context, peer },
    );
    pinStore.repin(set, [pin]);
  }

  return (call, next) => {
    const { tool, caller } = call;
    const { upstream } = tool;
    if (!upstream?.entry.pin || consent.isDenied(caller, tool)) return next(call);
    // Each attempt is checked, since recovery may have started a newer version of the server.
    const run: Tool["run"] = async (args, context) => {
      await check(tool.name, upstream, await upstream.liveDefinition(context), context);
      return tool.run(args, context);
    };
    const proceed = (): ReturnType<Stage> => next({ ...call, tool: { ...tool, run } });
    if (!isHeld(caller, tool)) return proceed();
    // A known change is settled first, or it would waste the policy's approval. Faults are left to recovery.
    return upstream
      .liveDefinition(call)
      .then(
        (live) => check(tool.name, upstream, live, call),
        () => undefined,
      )
      .then(proceed);
  };
}
