// Toasts, failures and keyboard shortcuts.

import { Refusal } from "./api.js";
import { h, show } from "./dom.js";

const toasts = h("div.toasts", { role: "status" });

// The page keeps as much room below its end as a toast takes, so that none need cover a button.
new ResizeObserver(() => document.documentElement.style.setProperty("--toast", `${toasts.offsetHeight}px`)).observe(
  toasts,
);

/** Shows a short message. `action` is a [label, function] for a button, and makes the message stay longer. */
export function toast(message, { tone, action } = {}) {
  const act = (event) => attempt(action[1], event.target).then(() => item.remove());
  const item = h(
    "div.toast",
    { "data-tone": tone },
    h("span", message),
    action && h("button", { onclick: act }, action[0]),
    h("button.quiet", { onclick: clearToast, "aria-label": "Close the message" }, "✕"),
  );
  if (!toasts.isConnected) document.body.append(toasts);
  show(toasts, item);
  setTimeout(() => item.remove(), action || tone ? 12_000 : 5000);
}

export function clearToast() {
  show(toasts);
}

/** Runs some work with its button busy, and shows a failure. Resolves to whether the work succeeded. */
export async function attempt(work, button) {
  if (button?.ariaBusy) return false;
  if (button) button.ariaBusy = button.ariaDisabled = "true"; // a button that is truly disabled loses the focus
  try {
    await work();
    return true;
  } catch (error) {
    if (error.name !== "AbortError") toast(error.message, { tone: "danger" });
    if (!(error instanceof Refusal) && error.name !== "AbortError") throw error;
    return false;
  } finally {
    if (button) button.ariaBusy = button.ariaDisabled = null;
  }
}

/** Single keys, which are ignored while someone types or a dialog is open. */
export function onKeys(keys, signal) {
  function listener(event) {
    const busy =
      event.target.closest?.("textarea, select, input:not([type=checkbox])") || document.querySelector("dialog[open]");
    if (busy || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    if (!event.repeat || "jk".includes(event.key)) keys[event.key](event);
  }
  addEventListener("keydown", listener, { signal });
}
