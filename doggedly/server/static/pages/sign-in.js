import { send } from "../parts/api.js";
import { h, pageHead } from "../parts/dom.js";
import { field, form, input } from "../parts/forms.js";
import { toast } from "../parts/messages.js";
import { go } from "../parts/navigation.js";
import { keep, recall } from "../parts/storage.js";

const signOut = document.getElementById("sign-out");

// The cookie is hidden from scripts, so the page keeps its own note of it.
function setSignedIn(isSignedIn) {
  keep("signed-in", isSignedIn || null);
  signOut.hidden = !isSignedIn;
}

export function offerSignOut() {
  signOut.hidden = !recall("signed-in");
  signOut.addEventListener("click", async () => {
    try {
      await send("DELETE", "/session");
    } catch (error) {
      return toast(`You are still signed in. ${error.message}`);
    }
    keep("draft", null);
    setSignedIn(false);
    go("/");
  });
}

export async function signInPage() {
  setSignedIn(false);

  async function submit(data) {
    await send("POST", "/session", { token: data.get("token") });
    setSignedIn(true);
    go(location.pathname + location.search);
  }

  const token = input("token", "", {
    type: "password", required: true, autocomplete: "current-password", "data-first": true,
  });
  return h("div.sign-in.stack",
    pageHead("Sign in", "This server needs its access token."),
    h("div.card", form({ label: "Sign in", submit },
      field("Token", token, "The server's DOGGEDLY_TOKEN."))));
}
