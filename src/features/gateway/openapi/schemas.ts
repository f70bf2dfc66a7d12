import { clip, isObject, type JsonObject, objectIn } from "../../../core/json.ts";
import { mapSubschemas, requiredOf } from "../../../core/json-schema.ts";
import { inlineReferences } from "../../../core/portable-schema.ts";
import { listIn } from "./references.ts";

const DESCRIPTION_CHARS = 500;
/** OpenAPI's own keywords, and those that cost the model tokens and tell it nothing. */
const DROPPED = /^(x-|(discriminator|xml|externalDocs|nullable|example|examples|writeOnly|title)$)/;

export const brief = (text: unknown): string | undefined =>
  typeof text === "string" && text.trim() ? clip(text.trim(), DESCRIPTION_CHARS) : undefined;

const propertiesIn = (schema: JsonObject): JsonObject => objectIn(schema.properties);

/** `allOf` is how documents spell inheritance, and how 3.0 puts a description beside a reference. */
function withParents({ allOf, ...own }: JsonObject): JsonObject {
  if (!Array.isArray(allOf)) return own;
  const parts = [...allOf.filter(isObject), own];
  const merged: JsonObject = Object.assign({}, ...parts);
  if (merged.properties) merged.properties = Object.assign({}, ...parts.map(propertiesIn));
  if (merged.required) merged.required = [...new Set(parts.flatMap(requiredOf))];
  return merged;
}

function forRequests(source: unknown): unknown {
  if (!isObject(source)) return source;
  const own = withParents(mapSubschemas(source, forRequests));
  const schema = Object.fromEntries(Object.entries(own).filter(([keyword]) => !DROPPED.test(keyword)));
  if (schema.description) schema.description = brief(schema.description);
  if (source.nullable === true && typeof schema.type === "string") schema.type = [schema.type, "null"];
  if (source.nullable === true && Array.isArray(schema.enum)) schema.enum = [...new Set([...schema.enum, null])];
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" })) {
    if (typeof schema[flag] !== "boolean") continue;
    if (schema[flag] && bound in schema) schema[flag] = schema[bound];
    delete schema[typeof schema[flag] === "boolean" ? flag : bound];
  }
  const properties = propertiesIn(schema);
  const readOnly = Object.keys(properties).filter((name) => isObject(properties[name]) && properties[name].readOnly);
  for (const name of readOnly) delete properties[name];
  if (schema.required) schema.required = requiredOf(schema).filter((name) => !readOnly.includes(name));
  return schema;
}

/** A document's schema as plain JSON Schema, with no references, and without what only replies hold. */
export function requestSchema(document: JsonObject, schema: unknown): JsonObject {
  return isObject(schema) ? (forRequests(inlineReferences(schema, document)) as JsonObject) : {};
}

const alternativesOf = (schema: JsonObject): JsonObject[] => listIn(schema.anyOf ?? schema.oneOf).filter(isObject);

/** 3.0 marks bytes with a format, and 3.1 with a media type. An optional file is often "bytes or null". */
export function isBinary(schema: unknown): boolean {
  if (!isObject(schema)) return false;
  if (isObject(schema.items)) return isBinary(schema.items);
  const alternatives = alternativesOf(schema).filter(({ type }) => type !== "null");
  if (alternatives.length > 0) return alternatives.every(isBinary);
  return schema.format === "binary" || (schema.contentMediaType !== undefined && !schema.contentEncoding);
}

export function asBase64(schema: JsonObject): JsonObject {
  const file = { type: "string", contentEncoding: "base64" };
  const description = `${schema.description ?? ""} (In base64.)`.trim();
  const list = { type: "array", items: file };
  if (schema.items) return { ...list, description };
  return alternativesOf(schema).some(({ items }) => items)
    ? { anyOf: [file, list], description }
    : { ...file, description };
}

/** Many services tell a file's format by its name. */
export function fileNames(field: string, file: JsonObject): JsonObject {
  const name = { type: "string" };
  const description = `The file name of ${field}, with its extension`;
  return file.type === "string"
    ? { ...name, description }
    : { anyOf: [name, { type: "array", items: name }], description };
}
