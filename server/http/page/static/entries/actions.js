// What a person can do to the book and to an entry. The node rules on each, and a refusal is shown as it comes.

import { KINDS } from "../constants.js";
import { h } from "../shared/dom.js";
import { discard, field, showFormDialog, wasOpen } from "../shared/forms.js";
import { attempt, toast } from "../shared/interaction.js";
import { choice, isLive, joined, named } from "../shared/layout.js";
import { conflictLink, entryLink, summary } from "../shared/parts.js";
import { go, link } from "../shared/route.js";

export const ADDING = "Add an entry";

export function addEntry(context) {
  function save({ paths, forbid, ...values }) {
    const listed = paths
      .split(",")
      .map((path) => path.trim())
      .filter(Boolean);
    return context.api.write("/entries", { ...given(values), paths: listed, forbid: lines(forbid) });
  }
  const kind = choice("kind", named(KINDS), "fact");
  const fields = [
    textField(),
    h("div.two-fields", field("Kind", kind), field("Topic", h("input", { name: "topic" }))),
    field("Files", h("input", { name: "paths" }), "Paths or patterns that it is about, with commas between them."),
    forbidField([]),
    whyField(),
  ];
  showFormDialog(context, { title: ADDING, label: "Add", fields, save, then: announce });
}

/** The buttons that this person may use. `merged` says that a merge superseded the entry, which can be undone. */
export function actions(entry, merged, context) {
  const { may, me } = context;
  const atOnce = (verb, done, body) => (event) =>
    attempt(() => send(context, entry, verb, body).then(() => toast(`${done} ${entry.id}.`)), event.target);
  const button = (key, onclick, label = key) => h("button", { onclick, "data-key": key }, label);
  const mayIfOwn = (role) => may(entry.agent === me.agent ? "writer" : role);
  const live = isLive(entry);
  const pin = atOnce("pin", entry.pinned ? "Unpinned" : "Pinned", { pinned: !entry.pinned });
  return [
    live && may("writer") && button("Supersede", () => supersede(entry, context)),
    live && may("writer") && button("Endorse", atOnce("endorse", "Endorsed")),
    live && may("reviewer") && button("Pin", pin, entry.pinned ? "Unpin" : "Pin"),
    (merged || entry.status === "archived") && may("writer") && button("Restore", atOnce("restore", "Restored")),
    live && mayIfOwn("reviewer") && button("Retract", () => retract(entry, context)),
    entry.status !== "erased" && mayIfOwn("admin") && button("Erase", () => erase(entry, context)),
  ].filter(Boolean);
}

/** Opens again the form that a reload closed. */
export function resumeForm(entry, context) {
  if (entry.text && wasOpen(context, `Supersede ${entry.id}`)) supersede(entry, context);
}

/** For an entry that was erased, as each of them quotes it. */
export function discardForms(entry, context) {
  for (const verb of ["Supersede", "Retract", "Erase"]) discard(context, `${verb} ${entry.id}`);
}

const send = ({ api }, entry, verb, body = {}) => api.write(`/entries/${entry.id}/${verb}`, given(body));

function supersede(entry, context) {
  const save = ({ forbid, ...values }) => send(context, entry, "supersede", { ...values, forbid: lines(forbid) });
  function then(receipt) {
    announce(receipt);
    go(link("entries", receipt.id));
  }
  const value =
    entry.value &&
    field("Value", h("input", { name: "value", value: entry.value }), "Change or clear it if the answer has changed.");
  const fields = [textField(entry.text), value, forbidField(entry.forbid), whyField()];
  showFormDialog(context, { title: `Supersede ${entry.id}`, label: "Supersede", fields, save, then });
}

function retract(entry, context) {
  const effect = h("p.muted", "It leaves recall and stays in the history. Agents that relied on it are told.");
  showFormDialog(context, {
    title: `Retract ${entry.id}`,
    label: "Retract",
    fields: [quote(entry), effect, whyField()],
    save: (values) => send(context, entry, "retract", values),
    then: () => toast(`Retracted ${entry.id}.`),
  });
}

function erase(entry, context) {
  const save = ({ chain, ...values }) => send(context, entry, "erase", { ...values, chain: Boolean(chain) });
  function then({ remains }) {
    if (!remains.length) return toast(`Erased ${entry.id}.`);
    const links = joined(remains.slice(0, 10).map((id) => entryLink(id)));
    toast([`Erased ${entry.id}. Its other versions, topic or paths stay in `, links, "."], { tone: "warn" });
  }
  const warning = "Its words leave the log and every node for good, with the comments on its conflicts.";
  const fields = [
    quote(entry),
    h("p.notice", { "data-tone": "danger" }, warning),
    whyField(),
    h("label.checkbox", h("input", { type: "checkbox", name: "chain" }), "Erase its earlier and later versions too"),
    h("label.checkbox", h("input", { type: "checkbox", required: true }), "I understand that this cannot be undone"),
  ];
  showFormDialog(context, { title: `Erase ${entry.id}`, label: "Erase for good", danger: true, fields, save, then });
}

function announce({ id, repeat, conflicts, warnings }) {
  const done = repeat ? "That was on record, so you endorsed " : "Recorded ";
  const what = [done, entryLink(id), ".", ...warnings.map((warning) => ` ${warning}`)];
  if (!conflicts.length) return toast(what);
  const links = joined(conflicts.map((conflict) => conflictLink(conflict.id)));
  toast([what, " It disagrees with what is on record: see conflict ", links, "."], { tone: "warn" });
}

const given = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ""));
const quote = (entry) => h("p.quoted", summary(entry));
const textField = (value) =>
  field("Text", h("textarea", { name: "text", rows: 4, required: true, dir: "auto", value }));
const lines = (text) => text.split(/\r?\n/).filter((line) => line.trim()); // padding counts, as in "sudo "
const forbidField = (items) =>
  field(
    "Forbids",
    h("textarea", { name: "forbid", rows: 2, spellcheck: "false", value: items.join("\n") }),
    "What no added line may have, one on each line. A pattern starts with re:",
  );
const whyField = () => field("Why", h("input", { name: "why", autocomplete: "off" }));
