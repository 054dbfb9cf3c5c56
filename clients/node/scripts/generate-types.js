// Writes src/schemas.ts from the OpenAPI document of this checkout. With --check, fails if that would change it.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const REQUESTS = [
  ...["Remember", "Supersede", "Endorse", "Retract", "Resolve", "Confirm", "Check"],
  ...["GetEntry", "ListEntries", "ListConflicts", "ListSuspicions", "History", "Search", "Subscribe"],
];
const REPLIES = ["Receipt", "Attempt", "Recalled", "Checked", "Notice", "Event", "Rechecked", "BookStatus"];

const TARGET = new URL("../src/schemas.ts", import.meta.url);
const PYTHON = process.env.PYTHON ?? fileURLToPath(new URL("../../../.venv/bin/python", import.meta.url));
const PRINT_DOCUMENT = "import json; from minutebook.server.openapi import document; print(json.dumps(document()))";
const SCALARS = { string: "string", integer: "number", number: "number", boolean: "boolean", null: "null" };

const { schemas } = JSON.parse(execFileSync(PYTHON, ["-P", "-c", PRINT_DOCUMENT], { maxBuffer: 2 ** 26 })).components;

/** The interfaces of some schemas and of all that they refer to. A reply has even the fields that have defaults. */
function declarations(roots, { isReply }) {
  const names = new Set(roots);

  function typeOf(schema) {
    if (schema.$ref) {
      const name = schema.$ref.split("/").at(-1);
      names.add(name);
      return name;
    }
    if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].join(" | ");
    if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
    if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(", ")}]`;
    if (schema.type === "array") {
      const item = typeOf(schema.items);
      return `${isReply ? "" : "readonly "}${item.includes(" ") ? `(${item})` : item}[]`;
    }
    if (schema.type === "object") return `Record<string, ${typeOf(schema.additionalProperties)}>`;
    if (schema.type in SCALARS) return SCALARS[schema.type];
    throw new Error(`no TypeScript type for ${JSON.stringify(schema)}`);
  }

  const declared = [];
  for (const name of names) {
    const { description, properties, required } = schemas[name];
    const fields = Object.entries(properties).map(
      ([field, schema]) => `  ${field}${isReply || required.includes(field) ? "" : "?"}: ${typeOf(schema)};\n`,
    );
    const comment = description ? `/** ${description.split("\n")[0]} */\n` : "";
    declared.push(`${comment}export interface ${name} {\n${fields.join("")}}\n`);
  }
  return declared;
}

const generated = [
  "// Generated from the OpenAPI document by `npm run types`. Do not edit.\n",
  ...declarations(REQUESTS, { isReply: false }),
  ...declarations(REPLIES, { isReply: true }),
].join("\n");

if (!process.argv.includes("--check")) {
  writeFileSync(TARGET, generated);
} else if (readFileSync(TARGET, "utf8").replaceAll("\r\n", "\n") !== generated) {
  console.error("clients/node/src/schemas.ts is stale. Run: npm --prefix clients/node run types");
  process.exitCode = 1;
}
