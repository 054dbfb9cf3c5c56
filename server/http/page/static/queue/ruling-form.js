// The form in which a ruling is given. It is drawn once, so no refresh can touch what is being typed.

import { Refusal } from "../shared/api.js";
import { h, show } from "../shared/dom.js";
import { field, isSaving, savingForm } from "../shared/forms.js";
import { attempt } from "../shared/interaction.js";
import { joined } from "../shared/layout.js";
import { oneAtATime } from "../shared/live.js";
import { conflictLink } from "../shared/parts.js";
import { agents, formKeys } from "./controls.js";
import { RULINGS, bound } from "./rulings.js";

/** `now()` gives the conflict's present `sides`, its `seq`, and whether it is `open`. `onFalling` gets ids. */
export function rulingForm(draft, { now, dryRun, submit, cancel, onFalling }) {
  const ruling = RULINGS[draft.way];
  const [title, told] = [h("h3"), h("p.told", ruling.effect, " Finding who will be told…")];
  let previewed;

  const preview = oneAtATime(async () => {
    const { sides } = now();
    const trial = ruling.trial(sides, draft);
    try {
      const receipt = trial && (await dryRun(trial));
      show(told, ruling.effect, " ", receipt ? effects(receipt, sides) : ruling.untouched);
      if (element.isConnected) onFalling(receipt ? receipt.overturned : []);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      show(told, error.message);
    }
  });

  function update() {
    const { sides, seq, open } = now();
    told.hidden = !open;
    show(title, ruling.title(sides, draft));
    if (open && previewed !== (previewed = JSON.stringify([seq, ruling.trial(sides, draft)]))) attempt(preview);
  }

  const save = () => submit({ ...ruling.body(now().sides, draft), why: draft.typed.why?.trim() || null });
  const reason = field("Reason", bound("input", draft, "why", { placeholder: "For the record, and those told" }));
  const element = savingForm(
    "form.ruling.stack",
    { "aria-label": "Ruling", oninput: update, onkeydown: formKeys(() => isSaving(element) || cancel()) },
    { fields: [title, ruling.fields(now().sides, draft), reason, told], label: ruling.label, save, cancel },
  );
  update();
  return { element, update };
}

function effects({ overturned, ended, told }, sides) {
  const falling = sides.flatMap(({ id, agent }, place) =>
    overturned.includes(id) ? `side ${place + 1} by ${agent}` : [],
  );
  return [
    falling.length > 0 && [h("b", "Will fall: "), falling.join(", "), ". "],
    ended.length > 0 && ["That also ends ", joined(ended.map(conflictLink)), ". "],
    told.length ? [h("b", "Will be told: "), agents(told, 10)] : "Nobody needs to be corrected.",
  ];
}
