// Which words of a text differ from another's, at a bounded cost however long the two are.

// Scripts that are written without spaces are compared a character at a time.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const LETTER = `(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}_])`;
const WORD = new RegExp(`${LETTER}{1,200}(?:['’.]${LETTER}{1,200}){0,20}|\\P{White_Space}\\p{M}{0,8}`, "gu");
const MOST_EDITS = 600;
const MOST_STEPS = 2_000_000;

/** The whole of `text` as runs of `{ text, differs }`. A word differs if any of the `others` lacks it at that place. */
export function differences(text, others) {
  const found = [...text.matchAll(WORD)];
  const own = found.map(([word]) => word);
  const lacking = others.map((other) => unmatched(own, other.match(WORD) ?? []));
  const runs = [];
  let end = 0;
  function extend(to, differs) {
    if (to === end) return;
    if (runs.at(-1)?.differs !== differs) runs.push({ text: "", differs });
    runs.at(-1).text += text.slice(end, to);
    end = to;
  }
  found.forEach(({ 0: word, index }, place) => {
    const differs = lacking.some((places) => places.has(place));
    extend(index, differs && Boolean(runs.at(-1)?.differs)); // a space is marked only inside a marked phrase
    extend(index + word.length, differs);
  });
  extend(text.length, false);
  return runs;
}

function unmatched(own, other) {
  return deletions(own, other) ?? surplus(own, other);
}

/** Myers's search for the shortest edit: the places in `own` that it deletes, or null if that takes too long. */
function deletions(own, other) {
  let paths = new Map([[1, { x: 0, deleted: null }]]); // the furthest path on each diagonal
  let steps = 0;
  for (let edits = 0; edits <= MOST_EDITS && steps < MOST_STEPS; edits++) {
    const next = new Map();
    for (let diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const [left, above] = [paths.get(diagonal - 1), paths.get(diagonal + 1)];
      const inserts = !left || (above && left.x < above.x);
      let x = inserts ? above.x : left.x + 1;
      const deleted = inserts ? above.deleted : { place: left.x, earlier: left.deleted };
      for (; x < own.length && own[x] === other[x - diagonal]; x++) steps++;
      if (x >= own.length && x - diagonal >= other.length) return placesOf(deleted);
      next.set(diagonal, { x, deleted });
    }
    paths = next;
  }
  return null;
}

function placesOf(deleted) {
  const places = new Set();
  for (; deleted; deleted = deleted.earlier) places.add(deleted.place);
  return places;
}

/** For texts that are far apart: the places of the words that `other` has fewer of, in whatever order. */
function surplus(own, other) {
  const spare = new Map();
  for (const word of other) spare.set(word, (spare.get(word) ?? 0) + 1);
  const places = new Set();
  own.forEach((word, place) => (spare.get(word) ? spare.set(word, spare.get(word) - 1) : places.add(place)));
  return places;
}
