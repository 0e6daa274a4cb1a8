// Writes src/generated from openapi.json: the types, by openapi-typescript, and a method for each operation.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const HEAD = "// Code generated from pkg/api/openapi.json by make generate. DO NOT EDIT.\n\n";

// These do not follow from their routes, and are in src/client.ts.
const BY_HAND = ["emit", "enqueue", "receive"];

const document = JSON.parse(readFileSync("../../pkg/api/openapi.json", "utf8"));

const camelCase = (id) => id.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
const nameOf = (schema) => schema.$ref.split("/").at(-1);
const typeOf = (schema) => (schema.$ref ? `api.${nameOf(schema)}` : "unknown");

/** Returns the method of Transport that reads an operation's answer, with the type of what it gives. */
function answerOf(operation) {
  const [, success] = Object.entries(operation.responses).find(([status]) => status.startsWith("2"));
  const [mediaType, { schema } = {}] = Object.entries(success.content ?? {})[0] ?? [];
  switch (mediaType) {
    case undefined:
      return { reader: "send", type: "void" };
    case "application/json":
      return { reader: "json", type: typeOf(schema), schema };
    case "application/x-ndjson":
      return { reader: "follow", type: typeOf(schema) };
    default:
      return { reader: "bytes", type: "Uint8Array" };
  }
}

function methodsOf(verb, path, operation) {
  const name = camelCase(operation.operationId);
  const answer = answerOf(operation);
  const inPath = [...path.matchAll(/{(\w+)}/g)].map((match) => match[1]);
  const inQuery = (operation.parameters ?? []).filter((parameter) => parameter.in === "query");

  const parameters = inPath.map((parameter) => `${parameter}: string`);
  const request = [`method: "${verb}"`, "path: `" + path.replace(/{(\w+)}/g, "${segment($1)}") + "`"];
  if (operation.requestBody) {
    const { required, content } = operation.requestBody;
    parameters.push(`body${required ? "" : "?"}: ${typeOf(content["application/json"].schema)}`);
    request.push("body");
  }
  if (inQuery.length > 0) {
    const required = inQuery.some((parameter) => parameter.required);
    parameters.push(`query${required ? "" : "?"}: operations["${operation.operationId}"]["parameters"]["query"]`);
    request.push("query");
  }
  parameters.push(`options?: ${answer.reader === "follow" ? "FollowOptions" : "CallOptions"}`);

  let text = `
  /** ${operation.summary.replace(/\.$/, "")}. \`${verb} ${path}\` */
  async ${name}(${parameters.join(", ")}): Promise<${answer.type}> {
    return this.transport.${answer.reader}({ ${request.join(", ")} }, options);
  }
`;
  if (inQuery.some((parameter) => parameter.name === "cursor")) {
    const item = document.components.schemas[nameOf(answer.schema)].properties.items.items;
    const iterator = camelCase(`iter-${operation.operationId.replace(/^list-/, "")}`);
    const call = `this.${name}(${[...inPath, "{ ...query, cursor }", "options"].join(", ")})`;
    text += `
  /** Every item of {@link ${name}}. Each page is fetched when it is reached. */
  ${iterator}(${parameters.join(", ")}): AsyncGenerator<${typeOf(item)}, void> {
    return paginate((cursor) => ${call}, query?.cursor);
  }
`;
  }
  return text;
}

const methods = Object.entries(document.paths).flatMap(([path, operations]) =>
  Object.entries(operations)
    .filter(([, operation]) => !BY_HAND.includes(operation.operationId))
    .map(([verb, operation]) => methodsOf(verb.toUpperCase(), path, operation)),
);

const aliases = Object.keys(document.components.schemas).map(
  (name) => `export type ${name} = components["schemas"]["${name}"];\n`,
);

mkdirSync("src/generated", { recursive: true });
writeFileSync("src/generated/schema.ts", HEAD + astToString(await openapiTS(document, { defaultNonNullable: false })));
writeFileSync("src/generated/api.ts", `${HEAD}import type { components } from "./schema.js";\n\n${aliases.join("")}`);
writeFileSync(
  "src/generated/operations.ts",
  `${HEAD}import { type CallOptions, type FollowOptions, paginate, segment, type Transport } from "../transport.js";
import type * as api from "./api.js";
import type { operations } from "./schema.js";

/** A method for each operation of the HTTP API. */
export class Operations {
  constructor(protected readonly transport: Transport) {}
${methods.join("")}}
`,
);
