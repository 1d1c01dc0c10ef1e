// The API's reference, drawn from its OpenAPI description.

import { API, get } from "../parts/api.js";
import { h, pageHead, table } from "../parts/dom.js";
import { withCode } from "../parts/words.js";

export async function docsPage() {
  const { info, paths, components } = await get("/openapi.json");
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })));
  const groups = [...new Set(operations.map(({ tags }) => tags[0]))];
  const token = components.securitySchemes ? ' \\\n  -H "Authorization: Bearer $DOGGEDLY_TOKEN"' : "";
  const example = `curl ${location.origin}${API}/runs${token} \\\n  --json '{"question": "How do heat pumps work?"}'`;
  return h("div.medium.stack",
    pageHead("REST API", `Everything that these pages do, for your own programs. Version ${info.version}.`,
      h("a.button", { href: `${API}/openapi.json` }, "OpenAPI file")),
    h("pre", h("code", example)),
    h("p", withCode('Every error has the shape `{"error": {"kind", "cause", "fix"}}`.')),
    h("nav.switcher", { "aria-label": "Sections" },
      [...groups, "Shapes"].map((group) => h("a.button", { href: `#api-${group}` }, group))),
    groups.map((group) => section(group, operations.filter(({ tags }) => tags[0] === group).map(operationEntry))),
    section("Shapes", Object.entries(components.schemas).map(shapeEntry)));
}

function section(title, entries) {
  return h("section.apart.stack", { id: `api-${title}` }, h("h2", title), h("div.entries", entries));
}

function operationEntry({ path, method, summary, description, parameters = [], requestBody, responses }) {
  const [status, reply] = Object.entries(responses)[0];
  const bodyOf = ({ content = {} }) => Object.entries(content).map(([media, { schema }]) =>
    media === "application/json" ? typeOf(schema) : h("code", media));
  return h("details.entry",
    h("summary", h(`span.method.${method}`, method.toUpperCase()), h("code", path), h("span.muted", summary)),
    h("div.stack",
      description && h("p", withCode(description)),
      parameters.length > 0 && table(["Parameter", "In", "Type", "Notes"], parameters.map((each) =>
        [h("code", each.name), each.in, typeOf(each.schema), notesOn(each.schema, each.required)])),
      requestBody && h("p", h("strong", "Takes "), bodyOf(requestBody)),
      h("p", h("strong", `Returns ${status} `), bodyOf(reply))));
}

function shapeEntry([name, shape]) {
  const fields = Object.entries(shape.properties ?? {}).map(([field, schema]) =>
    [h("code", field), typeOf(schema), notesOn(schema, shape.required?.includes(field))]);
  return h("details.entry", { id: `shape-${name}` },
    h("summary", h("code", name)),
    h("div.stack",
      shape.description && h("p", withCode(shape.description)),
      fields.length ? table(["Field", "Type", "Notes"], fields) : h("p", typeOf(shape))));
}

function notesOn(schema, isRequired) {
  const byDefault = schema.default != null && `Default: \`${JSON.stringify(schema.default)}\`.`;
  return withCode([isRequired && "Required.", schema.description, byDefault].filter(Boolean).join(" "));
}

function typeOf(schema = {}) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    return h("a", { href: `#shape-${name}`, onclick: () => (document.getElementById(`shape-${name}`).open = true) }, name);
  }
  if (schema.anyOf) return schema.anyOf.map((each, at) => [at > 0 && " or ", typeOf(each)]);
  if (schema.enum) return schema.enum.map((value, at) => [at > 0 && ", ", h("code", value)]);
  if (schema.type === "array") return ["list of ", typeOf(schema.items)];
  return schema.format ?? schema.type ?? "any";
}
