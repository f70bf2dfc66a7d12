import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type Clock, isoTime, MINUTE } from "../../../lib/clock.ts";
import type { TokenService } from "../tokens/token-service.ts";

const CODE_LASTS = 5 * MINUTE;

export function signInCode(clock: Clock, tokens: TokenService): Tool {
  return defineTool({
    name: "token_sign_in_code",
    description: "Make a code that signs one browser in as you. It works once, within five minutes.",
    group: "tokens",
    effect: "write",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({}),
    output: z.object({ code: z.string(), expires_at: z.string() }),
    examples: [{}],
    handler(_args, { caller: { user, access, token } }) {
      const expiresAt = clock.now() + CODE_LASTS;
      const code = tokens.mint({ kind: "code", name: "browser", user, access, expiresAt, parent: token?.id });
      return { code: code.token, expires_at: isoTime(code.expiresAt ?? expiresAt) };
    },
  });
}
