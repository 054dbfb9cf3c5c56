// A text with its differing words marked. Long stretches that agree are folded, so that the differences show.

import { differences } from "./diff.js";
import { h } from "./dom.js";
import { count, words } from "./parts.js";

const CONTEXT = 110; // characters that stay on each side of a fold
const FOLD_FROM = 480;
const MOST_RUNS = 2000;
const SCROLLS_FROM = 600;

export function markedText(text, others) {
  if (!text) return h("p.marked", words(text));
  const runs = differences(text, others.filter(Boolean));
  const draw = (run) => (run.differs ? h("mark", run.text) : folded(run.text));
  const rest = runs
    .slice(MOST_RUNS)
    .map((run) => run.text)
    .join("");
  const scrolls = text.length > SCROLLS_FROM;
  return h(
    "p.marked.words",
    { dir: "auto", class: scrolls && "long", tabindex: scrolls && "0" },
    runs.slice(0, MOST_RUNS).map(draw),
    rest && [h("span.fold", "differences are not marked from here on"), rest],
  );
}

function folded(text) {
  const characters = [...text];
  if (characters.length < FOLD_FROM) return text;
  const [head, middle, tail] = [[0, CONTEXT], [CONTEXT, -CONTEXT], [-CONTEXT]].map((at) => characters.slice(...at));
  function onclick({ currentTarget: button }) {
    button.parentElement.focus({ preventScroll: true });
    button.replaceWith(middle.join(""));
  }
  const label = `show ${count(middle.length, "more character")}`;
  return [head.join(""), h("button.fold", { type: "button", onclick }, label), tail.join("")];
}
