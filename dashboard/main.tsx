import { render } from "preact";
import { start } from "./api/account.ts";
import { forwardLoginCallback, isCallback } from "./api/login.ts";
import { App } from "./shell/app.tsx";
import { Invitation, isInvitation } from "./shell/invitation.tsx";
import { LoginCallback } from "./shell/sign-in.tsx";
import { takeSignInCode } from "./state/route.ts";
import { followTheme } from "./state/theme.ts";

function openDashboard(): void {
  void start(takeSignInCode());
  addEventListener("hashchange", () => {
    const code = takeSignInCode();
    if (code !== undefined) void start(code);
  });
}

if (isCallback) forwardLoginCallback();
else if (isInvitation) addEventListener("hashchange", () => location.reload());
else openDashboard();
followTheme();
const page = isCallback ? <LoginCallback /> : isInvitation ? <Invitation /> : <App />;
render(page, document.body.appendChild(document.createElement("div")));
