// Turns keys and values into the form that a dump has. For each value, package clone must give the same text.
/* oxlint-disable no-unused-vars -- the other scripts use these functions */

const MAX_DEPTH = 1000;
const MAX_VALUE_CHARS = 256 << 20;
const VALUE_TOO_LARGE = "it is larger than the limit of 256 MiB for one value";
// A BigInt of more than 4096 bits stays in hexadecimal, since converting it to decimal takes too long.
const MAX_HEX_DIGITS_FOR_DECIMAL = 1024;
// A value with any other tag goes in the field "extended", which earlier releases refuse.
const BASIC_TAGS = ["$undefined", "$number", "$date", "$bytes", "$buffer"];

/** @param {Uint8Array} bytes */
const toBase64 = (bytes) =>
  bytes.toBase64?.() ?? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

/** @type {(key: IDBValidKey) => Json} */
function encodeKey(key) {
  if (typeof key === "string") return key;
  if (typeof key === "number") return Number.isFinite(key) ? key : { infinity: Math.sign(key) };
  if (Array.isArray(key)) return key.map(encodeKey);
  if (key instanceof Date) return { date: key.getTime() };
  return { base64: toBase64(new Uint8Array(/** @type {ArrayBuffer} */ (key))) };
}

/** @param {bigint} number */
function formatBigInt(number) {
  const digits = number.toString(16).replace("-", "");
  if (digits.length <= MAX_HEX_DIGITS_FOR_DECIMAL) return String(number);
  return (number < 0 ? "-0x" : "0x") + digits;
}

// The name of a built-in type, such as "Map".
/** @param {unknown} value */
const typeName = (value) => Object.prototype.toString.call(value).slice("[object ".length, -1);

// Returns the tag for a part that JSON lacks and that has no other values inside it.
// For any other part it returns null.
/** @type {(part: unknown) => [name: string, text: string] | null} */
function textTagOf(part) {
  if (part === undefined) return ["$undefined", ""];
  if (Object.is(part, -0)) return ["$number", "-0"];
  if (typeof part === "number" && !Number.isFinite(part)) return ["$number", String(part)];
  if (typeof part === "bigint") return ["$bigint", formatBigInt(part)];
  if (typeof part !== "object") return null;
  if (part instanceof Date) return ["$date", String(part.getTime())];
  if (part instanceof RegExp) return ["$regexp", `/${part.source}/${part.flags}`];
  if (part instanceof Uint8Array) return ["$bytes", toBase64(part)];
  if (part instanceof ArrayBuffer) return ["$buffer", toBase64(new Uint8Array(part))];
  if (!ArrayBuffer.isView(part)) return null;
  return ["$" + typeName(part), toBase64(new Uint8Array(part.buffer, part.byteOffset, part.byteLength))];
}

// Encodes the parts of one value. A part that JSON lacks becomes an object with a tag, such as {"$date": "0"}.
class ValueEncoder {
  constructor() {
    /** @type {"json" | "tagged" | "extended"} */
    this.field = "json";
    // The text will have at least this many characters.
    this.size = 0;
    // A small value that refers to one object many times can have a huge text. Encoding each object only once finds
    // that out before the tab runs out of memory.
    /** @type {Map<unknown, {json: Json, size: number, depth: number}>} */
    this.encoded = new Map();
  }

  /** @param {number} characters */
  grow(characters) {
    this.size += characters;
    if (this.size > MAX_VALUE_CHARS) throw new Error(VALUE_TOO_LARGE);
  }

  /** @type {(name: string, content: Json) => Json} */
  tag(name, content) {
    if (this.field !== "extended") this.field = BASIC_TAGS.includes(name) ? "tagged" : "extended";
    this.grow(name.length + '{"":}'.length);
    return { [name]: content };
  }

  /** @type {(part: unknown, depth: number) => Json} */
  part(part, depth) {
    if (depth > MAX_DEPTH) {
      throw new Error(`it contains itself, or is nested deeper than the limit of ${MAX_DEPTH} levels`);
    }
    const earlier = this.encoded.get(part);
    if (earlier && depth <= earlier.depth) {
      this.grow(earlier.size);
      return earlier.json;
    }
    const sizeBefore = this.size;
    const isBytes = part instanceof ArrayBuffer || ArrayBuffer.isView(part);
    if (isBytes && part.byteLength > MAX_VALUE_CHARS) throw new Error(VALUE_TOO_LARGE); // before it is converted
    const textTag = textTagOf(part);
    if (!textTag && (typeof part !== "object" || part === null)) {
      this.grow(String(part).length);
      return /** @type {Json} */ (part);
    }
    const json = textTag ? this.tag(textTag[0], this.part(textTag[1], depth)) : this.container(Object(part), depth);
    if (typeof part === "object") this.encoded.set(part, { json, size: this.size - sizeBefore, depth });
    return json;
  }

  /** @type {(part: object, depth: number) => Json} */
  container(part, depth) {
    if (Object.getPrototypeOf(part) === Object.prototype) return this.properties(part, depth);
    if (Array.isArray(part)) {
      const names = Object.keys(part);
      const isPlain = names.length === part.length && names.every((name, i) => name === String(i));
      return isPlain ? this.list(part, depth) : this.tag("$sparse", [part.length, this.properties(part, depth)]);
    }
    if (part instanceof Map) return this.tag("$map", Array.from(part, (entry) => this.list(entry, depth)));
    if (part instanceof Set) return this.tag("$set", this.list(part, depth));
    if (["Boolean", "Number", "String", "BigInt"].includes(typeName(part))) {
      return this.tag("$boxed", this.part(part.valueOf(), depth));
    }
    if (part instanceof DOMException) throw part; // from readBatch, for a row that the browser could not read
    throw new Error(`it holds a value of type ${part.constructor.name}, which a dump cannot keep`);
  }

  /** @type {(items: Iterable<unknown>, depth: number) => Json[]} */
  list(items, depth) {
    const list = [];
    for (const item of items) list.push(this.part(item, depth + 1));
    this.grow(list.length + 1);
    return list;
  }

  /** @type {(object: object, depth: number) => Json} */
  properties(object, depth) {
    const entries = [];
    for (const [name, item] of Object.entries(object)) {
      this.grow(name.length + '"":,'.length);
      // A name that starts with $ gets a second one, so that it is not taken for a tag.
      entries.push([name.startsWith("$") ? "$" + name : name, this.part(item, depth + 1)]);
    }
    return Object.fromEntries(entries);
  }
}

/** @type {(value: unknown) => DumpValue} */
function encodeValue(value) {
  const isFlat = value instanceof Uint8Array || typeof value === "string";
  if (isFlat && value.length > MAX_VALUE_CHARS) return { unreadable: VALUE_TOO_LARGE };
  if (value instanceof Uint8Array) return { base64: toBase64(value) };
  if (typeof value === "string") return { text: value };
  try {
    const encoder = new ValueEncoder();
    const tagged = encoder.part(value, 0);
    return encoder.field === "json" ? { json: /** @type {Json} */ (value) } : { [encoder.field]: tagged };
  } catch (error) {
    return { unreadable: /** @type {Error} */ (error).message };
  }
}
