// What a tab keeps for a person while they move about or reload: typed text, ticks, and what they can undo.

const STORED = "minutebook.kept";
const MOST_STORED = 300;

const memory = new Map(JSON.parse(sessionStorage.getItem(STORED)));

/** Gives `kept(name, initial)`: the object under that name, for this person, book and moment. Change it in place. */
export function memoryOf(book, agent, asOf) {
  return function kept(name, initial) {
    const key = JSON.stringify([book, agent, asOf, name]);
    const value = memory.get(key) ?? initial;
    memory.delete(key); // so that the latest used come last
    memory.set(key, value);
    return value;
  };
}

/** What was kept for one book, or else for all. */
export function forget(book) {
  for (const key of memory.keys()) if (!book || JSON.parse(key)[0] === book) memory.delete(key);
  store();
}

function store() {
  sessionStorage.setItem(STORED, JSON.stringify([...memory].slice(-MOST_STORED)));
}

// A phone may drop a hidden tab without another word.
for (const leaving of ["pagehide", "visibilitychange"]) addEventListener(leaving, store);
