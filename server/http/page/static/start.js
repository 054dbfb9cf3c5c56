// What a person sees before there is anything to review: signing in, and an empty book.

import { Refusal, storeKey, request } from "./shared/api.js";
import { h, show } from "./shared/dom.js";
import { field } from "./shared/forms.js";
import { link } from "./shared/route.js";

export function signIn(then, reason) {
  const problem = h("p.notice", { role: "alert", "data-tone": "danger", hidden: !reason }, reason);
  const cause = h("details.muted", { hidden: true }); // folded, since its advice is written for programs
  async function onsubmit(event) {
    event.preventDefault();
    const { token, name } = Object.fromEntries(new FormData(event.target));
    const headers = { Authorization: `Bearer ${encodeURI(token.trim())}` };
    if (name.trim()) headers["Minutebook-Agent"] = encodeURIComponent(name.trim());
    try {
      storeKey((await request("POST", "sign-in", { headers })).key);
      await then();
    } catch (error) {
      problem.hidden = false;
      const refused = error.code === "unauthenticated";
      show(problem, refused ? "This node does not accept that token." : error.message);
      cause.hidden = !refused;
      show(cause, h("summary", "The node's reason"), error.message);
      if (!(error instanceof Refusal)) throw error;
    }
  }
  document.title = "Sign in · Minutebook";
  const form = h(
    "form.stack",
    { onsubmit },
    h("h1", "Sign in to Minutebook"),
    h("p.muted", "Run ", h("code", "minutebook ui"), " for a link that signs you in, or give a token."),
    field("Token", h("input", { name: "token", type: "password", required: true, autocomplete: "off" })),
    field("Your name", h("input", { name: "name" }), "Only if the token names nobody."),
    problem,
    cause,
    h("button.primary", "Sign in"),
  );
  show(document.body, h("main.gate", h("div.card", form)));
  form.elements.token.focus();
}

export function welcome(root, { route, may }) {
  const book = `--book ${route.book}`;
  const step = (title, code) => h("li", h("h2", title), h("pre", { tabindex: "0" }, code));
  show(
    root,
    h(
      "div.welcome.stack",
      h("h1", `Nothing is on record in ${route.book} yet`),
      h("p.muted", "Connect the first agent. This page changes as soon as it writes."),
      h(
        "ul.stack",
        step("Claude Code", `minutebook install claude-code ${book}`),
        step("Cursor, VS Code, Codex and other MCP clients", `minutebook install cursor ${book}`),
        step(
          "Python",
          `import minutebook\n\nwith minutebook.connect("${route.book}") as book:\n    book.decide("Prices are stored as whole cents")`,
        ),
        step("A terminal", `minutebook decide "Prices are stored as whole cents" ${book}`),
      ),
      h(
        "p.muted",
        "From another machine, first set ",
        h("code", `MINUTEBOOK_URL=${location.origin}`),
        " and ",
        h("code", "MINUTEBOOK_TOKEN"),
        ".",
      ),
      may("writer") && h("p", h("a", { href: link("entries") }, "Or add an entry here")),
    ),
  );
}
