// The page that `timeline login` opens. It gives the code that completes the terminal's token.

import { call } from "../app/api.js";
import { session } from "../app/session.js";
import { card, fill, h, heading } from "../ui/dom.js";
import { action, copyButton, notice } from "../ui/states.js";

function offer(challenge) {
  if (!session.person) return notice("warning", "This tab uses a token. Sign out, and sign in with your identity provider.");
  const place = h("div.actions");
  async function reveal() {
    const { code } = await call("POST", "/auth/terminal", { body: { challenge } });
    const copy = copyButton("Copy code", () => code);
    fill(place, h("code.whole", code), copy);
  }
  return [
    notice("warning", "Go on only if you have just run ", h("code", "timeline login"), " yourself. Whoever sent you this link and gets the code can act as you."),
    fill(place, action("Show the code", reveal, "primary")),
  ];
}

export function terminalPage() {
  const body = card();
  let shown;
  const update = ({ challenge = "" }) => shown !== (shown = challenge) && fill(body, offer(challenge));
  return { element: h("div.page.narrow", heading("Sign in a terminal", "Paste the code there. It stays signed in for as long as this browser would."), body), update };
}
