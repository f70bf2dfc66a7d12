import * as z from "zod";
import { type Clock, isoTime, MINUTE } from "../../core/clock.ts";
import { defineTool } from "../../core/define-tool.ts";
import type { Tool } from "../../core/tool.ts";
import type { Tokens } from "./tokens.ts";

const CODE_LASTS = 5 * MINUTE;

export function signInCode(clock: Clock, tokens: Tokens): Tool {
  return defineTool({
    name: "token_sign_in_code",
    description: "Make a code that signs one browser in as you. It works once, within five minutes.",
    group: "tokens",
    effect: "write",
    admin: true,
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
