// Forms that write: what they show while they save, and dialogs that belong to the view that opened them.

import { Refusal } from "./api.js";
import { h, show } from "./dom.js";
import { attempt, clearToast, toast } from "./interaction.js";

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small.muted", hint));

export const isSaving = (form) => form?.ariaBusy === "true";

/** A form that runs `save(values)`. A write cannot be called back, so nothing cancels it meanwhile. */
export function savingForm(selector, properties, { fields, label, danger, save, cancel }) {
  const problem = h("p.notice", { role: "alert", "data-tone": "danger", hidden: true });
  const button = h("button", { class: danger ? "danger" : "primary" }, label);
  const actions = h("div.actions", button, h("button", { type: "button", onclick: cancel }, "Cancel"));
  function setSaving(saving) {
    form.ariaBusy = button.ariaDisabled = saving ? "true" : null;
    show(button, saving ? "Saving…" : label);
    for (const other of form.querySelectorAll("button[type=button]")) other.disabled = saving;
    for (const control of form.querySelectorAll("input, textarea")) control.readOnly = saving;
  }
  async function onsubmit(event) {
    event.preventDefault();
    if (isSaving(form)) return;
    problem.hidden = true;
    setSaving(true);
    try {
      await save(Object.fromEntries(new FormData(form)));
    } catch (error) {
      problem.hidden = false;
      show(problem, error.message);
      actions.scrollIntoView({ block: "nearest" });
      const outcome = error.code === "interrupted" ? "may not have been" : "was not";
      if (!form.isConnected) toast([`Your change ${outcome} saved. `, error.message], { tone: "danger" });
      if (!(error instanceof Refusal)) throw error;
    } finally {
      setSaving(false);
    }
  }
  const form = h(selector, { ...properties, onsubmit }, fields, problem, actions);
  clearToast();
  return form;
}

/** A modal dialog, which closes when its view is left. */
export function showDialog({ signal }, selector, title, ...body) {
  const close = () => dialog.close();
  function onclose() {
    dialog.remove();
    signal.removeEventListener("abort", close);
  }
  const dialog = h(selector, { "aria-label": title, onclose }, h("h2", title), body);
  signal.addEventListener("abort", close);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

const draftOf = ({ kept }, title) => kept(["dialog", title], { typed: {}, open: false });

/** Whether the page was reloaded with this dialog open. */
export const wasOpen = (context, title) => draftOf(context, title).open;

/** Closes a dialog if it is open, and drops what was typed in it. */
export function discard(context, title) {
  Object.assign(draftOf(context, title), { typed: {}, open: false });
  for (const dialog of document.querySelectorAll("dialog")) if (dialog.ariaLabel === title) dialog.close();
}

/**
 * A form in a dialog. Once `save(values)` has worked it closes, and `then` gets the result if the view is still shown.
 * What was typed is kept until it is saved or cancelled.
 */
export function showFormDialog(context, { title, fields, label, danger, save, then }) {
  const draft = draftOf(context, title);
  async function saveAndClose(values) {
    const result = await save(values);
    discard(context, title);
    if (context.signal.aborted) toast(`“${title}” was saved in ${context.route.book}.`);
    else attempt(() => then(result));
  }
  function oninput({ target }) {
    if (target.type !== "checkbox") draft.typed[target.name] = target.value;
  }
  const parts = { fields, label, danger, save: saveAndClose, cancel: () => discard(context, title) };
  const form = savingForm("form.stack", { oninput }, parts);
  for (const [name, value] of Object.entries(draft.typed)) form.elements[name].value = value;
  const dialog = showDialog(context, "dialog", title, form);
  dialog.addEventListener("keydown", (event) => event.key === "Escape" && isSaving(form) && event.preventDefault());
  dialog.addEventListener("close", () => (draft.open = false));
  draft.open = true;
}
