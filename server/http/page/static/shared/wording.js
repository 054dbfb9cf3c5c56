// The node's refusals name the fields of its API. A person knows them by what the page calls them.

const FIELDS = {
  text: "the text",
  merge: "the merged text",
  why: "the reason",
  topic: "the topic",
  value: "the value",
  paths: "the list of files",
  forbid: "the list of what it forbids",
  query: "the search",
  author: "the author's name",
  agent: "the agent's name",
  branch: "the branch",
  kind: "the kind",
  status: "the status",
  valid_from: "the start date",
  valid_until: "the end date",
  as_of: "the moment to show",
  since: "the moment to compare with",
  entry_id: "the end of this link",
  conflict_id: "the end of this link",
};
const MOMENTS = ["as_of", "since"];
const FIELD = new RegExp(`(?<=^(?:an item of )?)(?:${Object.keys(FIELDS).join("|")})\\b|\\bvalid_from$`, "g");
const UNREAD = /^(\w+)[^\s:]*: (?:Expected|Invalid)/; // how the node reports a value of the wrong type

export function inPlainWords(message) {
  const field = UNREAD.exec(message)?.[1];
  const hint = MOMENTS.includes(field) ? ". Give an event's number, or a time such as 2026-03-01T09:30:00Z" : "";
  const plain = field
    ? `${FIELDS[field] ?? field} is not valid${hint}`
    : message.replace(FIELD, (name) => FIELDS[name]);
  return plain.replace(/^./, (first) => first.toUpperCase());
}
