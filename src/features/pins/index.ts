import { tenantOf } from "../../core/access.ts";
import type { Caller } from "../../core/caller.ts";
import { messageOf, SpineError } from "../../core/errors.ts";
import type { Feature, Services } from "../../core/feature.ts";
import type { Tool, UpstreamOrigin } from "../../core/tool.ts";
import type { Stage } from "../../pipeline/stage.ts";
import type { ApprovalsFeature } from "../approvals/index.ts";
import type { Chronicle } from "../chronicle/index.ts";
import type { ToolsSeen } from "../gateway/dial.ts";
import { pinnedText } from "./definitions.ts";
import { pinApprove } from "./pin-approve.ts";
import { PinBook, type PinSet } from "./pin-book.ts";
import { pinList } from "./pin-list.ts";
import { recorder } from "./record.ts";
import { takeIn } from "./sightings.ts";
import { pinStage, subjectOf } from "./stage.ts";

interface PinsFeature extends Feature {
  seen: ToolsSeen;
  stage: Stage;
  /** Whether the tool's definition waits for approval, and so must not be shown to a model. */
  isHeld(caller: Caller, tool: Tool): boolean;
}

interface PinsPorts {
  chronicle: Chronicle;
  consent: Pick<ApprovalsFeature, "require" | "isDenied" | "onApproved">;
}

export function createPins({ host, events }: Services, { chronicle, consent }: PinsPorts): PinsFeature {
  const record = recorder(chronicle, events);
  const book = new PinBook(host.db, record);
  /** Lists that could not be stored, by user and key. A call to a pinned server tries again. */
  const unsaved = new Map<string, () => void>();

  const seen: ToolsSeen = (server, user = "", tools) => {
    const save = (): void => {
      takeIn(host, book, record, { server, user, tools });
      unsaved.delete(user + server.key);
    };
    try {
      save();
    } catch (error) {
      unsaved.set(user + server.key, save);
      host.log("warn", "A server's tools could not be pinned", { server: server.name, error: messageOf(error) });
    }
  };

  function requireSet(caller: Caller, upstream: UpstreamOrigin): PinSet {
    const user = tenantOf(upstream.entry, caller);
    unsaved.get(user + upstream.key)?.();
    const set = book.setOf(user, upstream.key);
    if (!set) throw new SpineError("unavailable", `The tools of server "${upstream.server}" are not pinned yet.`);
    return set;
  }

  function isHeld(caller: Caller, { upstream }: Tool): boolean {
    if (!upstream?.entry.pin) return false;
    const set = book.setOf(tenantOf(upstream.entry, caller), upstream.key);
    return set !== undefined && book.pinned(set, upstream.name) !== pinnedText(upstream.definition);
  }

  // An answer from the queue re-pins at once, for every client, without waiting for the call to come again.
  consent.onApproved((subject, person) => {
    if (!subject.startsWith("pin:")) return;
    for (const { set, pins } of book.drifted(person))
      book.repin(
        set,
        pins.filter((pin) => subjectOf(set, pin) === subject),
      );
  });

  return {
    tools: [pinList(book), pinApprove(book)],
    seen,
    stage: pinStage({ book, consent, requireSet, isHeld }),
    isHeld,
  };
}
