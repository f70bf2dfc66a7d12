import { createHash } from "node:crypto";
import type { ConsentDescription } from "@cloudflare/workers-oauth-provider";
import { html, raw } from "hono/html";
import { clip } from "../../../lib/json/json.ts";

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 30rem; margin: 8vh auto; padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem; line-height: 1.25 }
fieldset { border: 0; margin: 1.25rem 0; padding: 0 }
legend, label[for] { font-weight: 600; padding: 0 }
label { display: block; margin: .25rem 0 }
input[type=password] { box-sizing: border-box; width: 100%; padding: .5rem; font: inherit }
button { padding: .5rem 1.5rem; margin: .25rem .5rem .25rem 0; font: inherit; cursor: pointer }
details { margin: 1.25rem 0 }
summary { cursor: pointer }
.main { background: #1d5fd1; color: #fff; border: 2px solid #1d5fd1; border-radius: 4px }
small { display: block; margin-top: .35rem }
[role=alert], .note { border-left: 4px solid #d9822b; padding-left: .75rem }
[role=alert] { border-color: #d33 }`;

const STYLE_HASH = createHash("sha256").update(STYLE).digest("base64");

const HEADERS = {
  "Content-Type": "text/html; charset=utf-8",
  "Content-Security-Policy": `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; base-uri 'none'; frame-ancestors 'none'`,
  "X-Frame-Options": "DENY",
  // With no referrer at all, a browser would post the form with a null Origin.
  "Referrer-Policy": "same-origin",
  "Cache-Control": "no-store",
};

function page(status: number, title: string, content: ReturnType<typeof html>): Response {
  const whole = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
<main>${content}</main>
</html>`;
  return new Response(String(whole), { status, headers: HEADERS });
}

export function errorPage(title: string, { message, hint }: { message: string; hint?: string }): Response {
  const content = html`<h1>${title}</h1>
<p role="alert">${message}</p>
<p>${hint ?? "Go back to where you began, and start again."}</p>`;
  return page(400, "Spine", content);
}

interface ConsentState {
  /** Whether the client asked for more than reading. */
  mayCall: boolean;
  readOnly: boolean;
  /** The identity provider's name, if the hub has one. */
  sso: string | undefined;
  problem?: string;
}

export function consentPage(client: ConsentDescription, { mayCall, readOnly, sso, problem }: ConsentState): Response {
  const name = clip(client.clientName, 100);
  const { protocol } = new URL(client.redirectUri);
  const inBrowser = protocol === "https:" || protocol === "http:";
  const local = client.redirectIsLoopback || !inBrowser;
  const choice = (scope: string, checked: boolean, label: string): ReturnType<typeof html> =>
    html`<label><input type="radio" name="scope" value="${scope}" ${checked ? "checked" : ""}> ${label}</label>`;
  const tokenField = html`<label for="token">Sign in with your Spine token</label>
<input id="token" name="token" type="password" autocomplete="${sso ? "off" : "current-password"}" required aria-describedby="about">
<small id="about">The app never sees it, and gets no more than it allows. The page of your invitation gives you one, and
so does <code>spine token create NAME</code>.</small>`;
  const deny = html`<button name="decision" value="deny" formnovalidate>Deny</button>`;
  const signIn = sso
    ? html`<p><button class="main" name="decision" value="sso" formnovalidate>Allow, and sign in with ${sso}</button> ${deny}</p>
<details><summary>Use a token instead</summary>${tokenField}<p><button name="decision" value="allow">Allow</button></p></details>`
    : html`${tokenField}<p><button class="main" name="decision" value="allow">Allow</button> ${deny}</p>`;
  const content = html`<h1>Let “<bdi>${name}</bdi>” use Spine as you?</h1>
<p>${client.clientDomain ? html`<strong>${client.clientDomain}</strong> gives it that name.` : "The app chose that name itself."} Access goes to
<strong>${inBrowser ? client.redirectHost : `${protocol}//${client.redirectHost}`}</strong>.</p>
${local && html`<p class="note">That is a program on your computer. Go on only if you have just started this from it.</p>`}
<form method="post">
<fieldset>
<legend>It may</legend>
${mayCall && choice("call", !readOnly, "Read and change: use every tool that your policy allows")}
${choice("read", readOnly, "Only read: your memories, sessions and read-only tools")}
</fieldset>
${problem && html`<p role="alert">${problem}</p>`}
${signIn}
</form>`;
  return page(problem ? 403 : 200, `Connect ${name} to Spine`, content);
}
