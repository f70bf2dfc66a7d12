import { isObject, type JsonObject, objectIn } from "../../../core/json.ts";
import { requiredOf } from "../../../core/json-schema.ts";
import {
  type Body,
  isFormType,
  isJsonType,
  isMultipartType,
  isTextType,
  type Operation,
  type Parameter,
} from "./operation.ts";
import { dereference } from "./references.ts";
import { asBase64, brief, fileNames, isBinary, requestSchema } from "./schemas.ts";

const PLACES = ["path", "query", "header", "cookie"] as const;
const SIGNS: Record<string, string> = { "<": "lt", "<=": "lte", ">": "gt", ">=": "gte", "!": "not", "!=": "not" };
const PREFERRED_TYPES = [isJsonType, isFormType, isMultipartType, isTextType, (): boolean => true];

/** The input schema of one tool, as it is put together. */
class Arguments {
  readonly properties = new Map<string, unknown>();
  readonly required: string[] = [];
  others: unknown = false;

  /** Gives the name that it got. Some clients take only these characters in one. */
  add(name: string, place: string, schema: JsonObject, required: boolean): string {
    let argument = name
      // `DateSent<` and `DateSent>` must not differ merely by order.
      .replace(/[<>]=?|!=?$/g, (sign) => `_${SIGNS[sign]}`)
      .replace(/[^\w.-]+/g, "_")
      .replace(/^_(?=.)|(?<=.)_$/g, (mark) => (name.includes("_") ? mark : ""));
    while (this.properties.has(argument)) argument = `${place}_${argument}`;
    this.properties.set(argument, schema);
    if (required) this.required.push(argument);
    return argument;
  }

  schema(): JsonObject {
    const { required, others } = this;
    return {
      type: "object",
      properties: Object.fromEntries(this.properties),
      ...(required.length > 0 && { required }),
      ...(others !== undefined && { additionalProperties: others }),
    };
  }
}

function addParameter(document: JsonObject, into: Arguments, declared: JsonObject): Parameter {
  const [name, place] = [String(declared.name), declared.in as Parameter["in"]];
  const [mediaType = "", media] = Object.entries(objectIn(declared.content))[0] ?? [];
  const schema = requestSchema(document, declared.schema ?? objectIn(media).schema);
  // A 64-bit id does not survive as a JSON number.
  if (schema.type === "integer" && (place === "path" ? schema.format !== "int32" : schema.format === "int64"))
    schema.type = ["integer", "string"];
  if (brief(declared.description)) schema.description = brief(declared.description);
  const style = String(declared.style ?? (place === "query" || place === "cookie" ? "form" : "simple"));
  return {
    name,
    in: place,
    argument: into.add(name, place, schema, place === "path" || declared.required === true),
    style,
    explode: typeof declared.explode === "boolean" ? declared.explode : style === "form",
    allowReserved: place === "query" && declared.allowReserved === true,
    json: isJsonType(mediaType),
  };
}

function addBody(document: JsonObject, into: Arguments, declared: JsonObject): Body | undefined {
  const content = objectIn(declared.content);
  const [listed] = PREFERRED_TYPES.flatMap((fits) => Object.keys(content).filter(fits));
  if (listed === undefined) return undefined;
  const media = objectIn(content[listed]);
  let schema = requestSchema(document, media.schema);
  const structured = schema.type === "object" || schema.type === "array" || isObject(schema.properties);
  const fallback = structured || isJsonType(listed) ? "application/json" : "application/octet-stream";
  const mediaType = listed.includes("*") ? (isTextType(listed) ? "text/plain" : fallback) : listed;
  const required = declared.required === true;
  const body: Body = {
    mediaType,
    required,
    binary: false,
    files: [],
    encoding: objectIn(media.encoding) as Body["encoding"],
  };
  const properties = objectIn(schema.properties);

  if (isMultipartType(mediaType)) {
    for (const field of Object.keys(properties).filter((name) => isBinary(properties[name]))) {
      const file = asBase64(objectIn(properties[field]));
      let named = `${field.replace(/\W/g, "")}_filename`;
      while (Object.hasOwn(properties, named)) named += "_";
      Object.assign(properties, { [field]: file, [named]: fileNames(field, file) });
      body.files.push([field, named]);
    }
  } else if (!isJsonType(mediaType) && !isFormType(mediaType)) {
    body.binary = !isTextType(mediaType);
    schema = body.binary ? asBase64({ description: mediaType }) : { type: "string", description: mediaType };
  }

  const names = Object.keys(objectIn(schema.properties));
  const flat = !schema.anyOf && !schema.oneOf && (names.length > 0 || (isObject(schema.properties) && structured));
  if (!flat || names.some((name) => into.properties.has(name) || !/^[\w.-]+$/.test(name))) {
    const description = brief(declared.description) ?? schema.description;
    return { ...body, argument: into.add("body", "request", { ...schema, description }, required) };
  }
  for (const name of names)
    into.add(name, "body", objectIn(properties[name]), required && requiredOf(schema).includes(name));
  into.others = schema.additionalProperties;
  return body;
}

/**
 * An operation's arguments: its parameters, and its body's properties beside them, or the body as one argument where
 * that cannot be done. `isTaken` leaves out the parameters that the entry itself fills.
 */
export function inputsOf(
  document: JsonObject,
  { path, declared, requestBody }: { path: string; declared: unknown[]; requestBody: unknown },
  isTaken: (place: string, name: string) => boolean,
): Pick<Operation, "parameters" | "body"> & { inputSchema: JsonObject } {
  // Documents often forget to declare a path's variables. Of two with one name, the operation's own comes last.
  const implied = [...path.matchAll(/\{([^{}]+)\}/g)].map(([, name]) => ({ name, in: "path" }));
  const all = [...implied, ...declared].map((one) => dereference(document, one));
  const distinct = [...new Map(all.map((one) => [`${one.in} ${one.name}`, one])).values()];
  const into = new Arguments();
  const parameters = PLACES.flatMap((place) => distinct.filter((one) => one.in === place))
    .filter((one) => !isTaken(String(one.in), String(one.name)))
    .map((one) => addParameter(document, into, one));
  const body = addBody(document, into, dereference(document, requestBody));
  return { parameters, body, inputSchema: into.schema() };
}
