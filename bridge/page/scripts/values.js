// Reads and writes Go values in wasm memory. bridge/internal/interop has the format.

/**
 * @typedef {object} Shape A Go type.
 * @property {string} type Its reflect.Kind.
 * @property {number} maxlen Of a string, in bytes.
 * @property {Shape} of The elements of an array or a slice.
 * @property {number} length Of an array.
 * @property {[string, Shape][]} fields Of a struct.
 */

/**
 * @typedef {object} Codec
 * @property {(from: Cursor, reuse?: any) => any} read Fills `reuse`, if given, in place of new objects.
 * @property {(to: Cursor, value: any) => void} write What is missing from the value is zero.
 */

/** A position in wasm memory, which advances as it is read or written. */
export class Cursor {
  at = 0;

  /** @param {WebAssembly.Memory} memory */
  constructor(memory) {
    this.memory = memory;
    this.view = new DataView(memory.buffer);
    this.bytes = new Uint8Array(memory.buffer);
  }

  /** Call this after any Go code has run: memory that grows gets a new buffer. @param {number} address */
  seek(address) {
    if (this.bytes.length === 0) {
      this.view = new DataView(this.memory.buffer);
      this.bytes = new Uint8Array(this.memory.buffer);
    }
    this.at = address;
    return this;
  }

  /** Returns where the next `size` bytes start, and advances past them. @param {number} size */
  take(size) {
    return (this.at += size) - size;
  }
}

/** Rounds and saturates, where a DataView would wrap. @param {number | undefined} value @param {number} least @param {number} most */
function clampInt(value, least, most) {
  return Math.min(Math.max(Math.round(value ?? 0), least), most) || 0;
}

/** @param {bigint | number | undefined} value @param {bigint} least @param {bigint} most */
function clampBigInt(value, least, most) {
  const exact = BigInt(value ?? 0);
  return exact < least ? least : exact > most ? most : exact;
}

/** @param {Cursor} c */
export function readUint(c) {
  return c.view.getUint32(c.take(4), true) + c.view.getUint32(c.take(4), true) * 2 ** 32;
}

const SAFE = Number.MAX_SAFE_INTEGER;

/** @type {Record<string, Codec>} */
const scalars = {
  bool: { read: (c) => c.bytes[c.take(1)] !== 0, write: (c, v) => c.view.setUint8(c.take(1), v ? 1 : 0) },
  int8: { read: (c) => c.view.getInt8(c.take(1)), write: (c, v) => c.view.setInt8(c.take(1), clampInt(v, -0x80, 0x7f)) },
  uint8: { read: (c) => c.view.getUint8(c.take(1)), write: (c, v) => c.view.setUint8(c.take(1), clampInt(v, 0, 0xff)) },
  int16: {
    read: (c) => c.view.getInt16(c.take(2), true),
    write: (c, v) => c.view.setInt16(c.take(2), clampInt(v, -0x8000, 0x7fff), true),
  },
  uint16: {
    read: (c) => c.view.getUint16(c.take(2), true),
    write: (c, v) => c.view.setUint16(c.take(2), clampInt(v, 0, 0xffff), true),
  },
  int32: {
    read: (c) => c.view.getInt32(c.take(4), true),
    write: (c, v) => c.view.setInt32(c.take(4), clampInt(v, -0x80000000, 0x7fffffff), true),
  },
  uint32: {
    read: (c) => c.view.getUint32(c.take(4), true),
    write: (c, v) => c.view.setUint32(c.take(4), clampInt(v, 0, 0xffffffff), true),
  },
  int64: {
    read: (c) => c.view.getBigInt64(c.take(8), true),
    write: (c, v) => c.view.setBigInt64(c.take(8), clampBigInt(v, -(2n ** 63n), 2n ** 63n - 1n), true),
  },
  uint64: {
    read: (c) => c.view.getBigUint64(c.take(8), true),
    write: (c, v) => c.view.setBigUint64(c.take(8), clampBigInt(v, 0n, 2n ** 64n - 1n), true),
  },
  int: {
    read: (c) => c.view.getUint32(c.take(4), true) + c.view.getInt32(c.take(4), true) * 2 ** 32,
    write: (c, v) => c.view.setBigInt64(c.take(8), BigInt(clampInt(v, -SAFE, SAFE)), true),
  },
  uint: {
    read: readUint,
    write: (c, v) => c.view.setBigUint64(c.take(8), BigInt(clampInt(v, 0, SAFE)), true),
  },
  float32: { read: (c) => c.view.getFloat32(c.take(4), true), write: (c, v) => c.view.setFloat32(c.take(4), v ?? 0, true) },
  float64: { read: (c) => c.view.getFloat64(c.take(8), true), write: (c, v) => c.view.setFloat64(c.take(8), v ?? 0, true) },
};

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Reports whether the bytes at `start` equal an ASCII text. @param {Uint8Array} bytes @param {number} start @param {string} text */
function equalsASCII(bytes, start, text) {
  for (let i = 0; i < text.length; i++) {
    if (bytes[start + i] !== text.charCodeAt(i) || bytes[start + i] > 0x7f) return false;
  }
  return true;
}

/** @param {Shape} shape @param {string} name @returns {Codec} */
function textCodec({ maxlen }, name) {
  return {
    read(c, old = "") {
      const length = c.view.getUint32(c.take(4), true);
      const start = c.take(length);
      return old.length === length && equalsASCII(c.bytes, start, old) ? old : decoder.decode(c.bytes.subarray(start, c.at));
    },
    write(c, value) {
      const text = String(value ?? "");
      const head = c.take(4);
      const { read, written } = encoder.encodeInto(text, c.bytes.subarray(c.at, c.at + maxlen));
      if (read < text.length) throw new RangeError(`${name} is over its maxlen of ${maxlen} bytes`);
      c.view.setUint32(head, written, true);
      c.take(written);
    },
  };
}

/** An integer that throws where it would saturate. @param {Shape} shape @param {string} name @returns {Codec} */
function checkedCodec({ type }, name) {
  const { read, write } = scalars[type];
  return {
    read,
    write(c, value) {
      const start = c.at;
      write(c, value);
      const written = read(c.seek(start));
      if (written !== (typeof written === "bigint" ? BigInt(value ?? 0) : Math.round(value ?? 0))) {
        throw new RangeError(`${name} is ${value}, which does not fit its type ${type}`);
      }
    },
  };
}

/** @param {Shape} shape @param {string} name @param {boolean} checked @returns {Codec} */
function arrayCodec({ of, length }, name, checked) {
  const element = codecOf(of, `${name}[]`, checked);
  return {
    read(c, array = []) {
      for (let i = 0; i < length; i++) array[i] = element.read(c, array[i]);
      return array;
    },
    write(c, array) {
      if (array?.length > length) throw new RangeError(`${name} has room for ${length} elements, not ${array.length}`);
      for (let i = 0; i < length; i++) element.write(c, array?.[i]);
    },
  };
}

/** @type {Record<string, { BYTES_PER_ELEMENT: number, new (buffer: ArrayBuffer): unknown }>} */
const typedArrays = {
  int8: Int8Array, int16: Int16Array, int32: Int32Array, int64: BigInt64Array,
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array,
  float32: Float32Array, float64: Float64Array,
};

/** Only a level holds slices, and a page never writes one. @param {Shape} shape @param {string} name @returns {Codec} */
function sliceCodec({ of }, name) {
  const element = codecOf(of, `${name}[]`);
  const Typed = typedArrays[of.type];
  return {
    read(c) {
      const length = c.view.getUint32(c.take(4), true);
      if (!Typed) return Array.from({ length }, () => element.read(c));
      const start = c.take(length * Typed.BYTES_PER_ELEMENT);
      return new Typed(c.memory.buffer.slice(start, c.at));
    },
    write() {
      throw new TypeError(`${name} cannot be written`);
    },
  };
}

/** @param {Shape} shape @param {string} name @param {boolean} checked @returns {Codec} */
function structCodec({ fields }, name, checked) {
  const keys = fields.map(([key]) => key);
  const codecs = fields.map(([key, shape]) => codecOf(shape, `${name}.${key}`, checked));
  return {
    read(c, object = {}) {
      for (let i = 0; i < keys.length; i++) object[keys[i]] = codecs[i].read(c, keys[i] === "_" ? undefined : object[keys[i]]);
      return object;
    },
    write(c, object) {
      for (let i = 0; i < keys.length; i++) codecs[i].write(c, object?.[keys[i]]);
    },
  };
}

/**
 * @param {Shape} shape
 * @param {string} name Names the value in errors.
 * @param {boolean} [checked] Refuses an integer outside its type, which is otherwise clamped.
 * @returns {Codec}
 */
export function codecOf(shape, name, checked = false) {
  switch (shape.type) {
    case "struct":
      return structCodec(shape, name, checked);
    case "array":
      return arrayCodec(shape, name, checked);
    case "slice":
      return sliceCodec(shape, name);
    case "string":
      return textCodec(shape, name);
    default:
      return checked && shape.type.includes("int") ? checkedCodec(shape, name) : scalars[shape.type];
  }
}

/**
 * Reads a large entity, of which a frame has only the fields that differ from those of the reused object.
 * @param {Shape} shape @param {string} name @returns {Codec}
 */
export function changesCodec({ fields }, name) {
  const keys = fields.map(([key]) => key);
  const codecs = fields.map(([key, shape]) => codecOf(shape, `${name}.${key}`));
  return {
    read(c, object) {
      for (let i = 0; i < keys.length; i++) {
        if (c.bytes[c.take(1)] !== 0) object[keys[i]] = codecs[i].read(c, keys[i] === "_" ? undefined : object[keys[i]]);
      }
      return object;
    },
    write() {}, // A page never sends an entity.
  };
}
