// Acting on several things. The node takes them one at a time, so it may refuse some and not others.

import { Refusal } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { field, showFormDialog } from "../shared/forms.js";

/**
 * `writes` has a path and a body for each id. Resolves to the receipts of those that were `done`, by id; a sentence on
 * those that were `refused`; and the ids of those that are `unanswered`.
 */
export async function writeEach(api, writes) {
  const [done, refusals, unanswered] = [{}, [], Object.keys(writes)];
  for (const [id, [path, body]] of Object.entries(writes)) {
    try {
      done[id] = await api.write(path, body);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error.message);
      if (error.isTransient) break; // the rest would each wait as long
    }
    unanswered.shift();
  }
  const left = Object.keys(writes).length - Object.keys(done).length;
  const refused = left > 0 ? `${left > 1 ? `${left} were left as they are. ` : ""}${refusals[0]}.` : "";
  return { done, refused, unanswered };
}

/** The `writes` for some ids, from a function of each. */
export const writesFor = (ids, write) => Object.fromEntries(ids.map((id) => [id, write(id)]));

/** Says what will happen, and asks for a reason, which `save` gets. */
export function askForReason(context, { effect, save, ...dialog }) {
  const fields = [h("p", effect), field("Reason", h("input", { name: "why", autocomplete: "off" }))];
  showFormDialog(context, { ...dialog, fields, save: ({ why }) => save(why.trim() || null) });
}
