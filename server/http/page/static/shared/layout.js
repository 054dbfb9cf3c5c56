// Sections, headings and filters, for any view.

import { h, show } from "./dom.js";
import { attempt } from "./interaction.js";
import { current, link, replaceUrl } from "./route.js";

const TYPING_DELAY = 200; // milliseconds without a key before a filter applies
const NAMED = 5; // files in one row

export const isLive = (entry) => entry.status === "active" || entry.status === "contested";
export const section = (title, ...body) => h("section.part", { "aria-label": title }, h("h2", title), body);
export const heading = (title, ...more) => h("div.heading", h("h1", title), more);
export const joined = (items, separator = ", ") => items.map((item, place) => [place > 0 && separator, item]);
export const filterLink = (name, value) => h("a", { href: link("entries", null, { [name]: value }) }, h("code", value));

export function files(paths, draw = (path) => h("code", path)) {
  return [joined(paths.slice(0, NAMED).map(draw)), paths.length > NAMED && ` and ${paths.length - NAMED} more`];
}

/** The control for an agent's name, with the book's agents as suggestions. They are asked for when it is first used. */
export function agentInput({ api, asOf }, properties) {
  const names = h("datalist", { id: "agent-names" });
  async function suggest() {
    const agents = await api.get("/agents", { as_of: asOf });
    show(
      names,
      agents.map(({ name }) => h("option", { value: name })),
    );
  }
  const plain = { autocomplete: "off", autocapitalize: "off" };
  return [h("input", { list: names.id, onfocus: () => attempt(suggest), ...plain, ...properties }), names];
}

/** `options` maps values to labels. */
export function choice(name, options, value = "") {
  const option = ([key, label]) => h("option", { value: key }, label);
  return h("select", { name, value }, Object.entries(options).map(option));
}

export const named = (values) => Object.fromEntries(values.map((value) => [value, value]));

/** The present URL with some parameters changed; null removes one. */
export function withParams(params) {
  const route = current();
  return link(route.view, route.id, { ...route.params, ...params });
}

/** A form whose values are kept in the URL. `apply` runs after each change, and the form is never redrawn. */
export function filterForm(label, controls, apply, signal) {
  let timer;
  function submit(event) {
    event?.preventDefault();
    timer = clearTimeout(timer);
    const valueOf = (control) => (control.type === "checkbox" ? control.checked || null : control.value.trim());
    replaceUrl(
      withParams(Object.fromEntries([...form.querySelectorAll("[name]")].map((one) => [one.name, valueOf(one)]))),
    );
    attempt(apply);
  }
  function oninput(event) {
    clearTimeout(timer);
    if (event.target.matches("select, [type=checkbox]")) submit();
    else timer = setTimeout(submit, TYPING_DELAY);
  }
  signal.addEventListener("abort", () => clearTimeout(timer));
  const onfocusout = () => timer && submit(); // before a link is followed, so that Back finds what was typed
  const properties = { role: "search", "aria-label": label, oninput, onfocusout, onsubmit: submit };
  const form = h("form.filters", properties, controls, h("button", { hidden: true }, "Apply"));
  return form;
}
