// Keeps levels in the browser's IndexedDB, so that they outlast the page. Go checks each against its hash.

/** The store drops the least recently used levels to stay within these bytes. */
const MAX_BYTES = 128 << 20;
/** As level.MaxSize. */
const MAX_LEVEL = 16 << 20;
/** A level counts as at least this many bytes, which bounds how many there are. */
const MIN_BYTES = 64 << 10;

/** @typedef {{ key: string, bytes: number, used: number }} Use */

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** Starts a transaction, and returns its stores: the levels, and when each was used. */
async function begin() {
  if (!database) {
    const request = indexedDB.open("foretick-levels");
    request.onupgradeneeded = () => {
      request.result.createObjectStore("levels");
      request.result.createObjectStore("uses", { keyPath: "key" });
    };
    database = result(request);
  }
  const transaction = (await database).transaction(["levels", "uses"], "readwrite");
  return { levels: transaction.objectStore("levels"), uses: transaction.objectStore("uses") };
}

/** @param {string} key @param {Uint8Array} data @returns {Use} */
function useOf(key, data) {
  return { key, bytes: Math.max(data.length, MIN_BYTES), used: Date.now() };
}

/** @param {string} key */
async function read(key) {
  const { levels, uses } = await begin();
  const data = await result(levels.get(key));
  if (!(data instanceof Uint8Array) || data.length > MAX_LEVEL) return null;
  uses.put(useOf(key, data));
  return data;
}

/** @param {string} key @param {Uint8Array} data */
async function write(key, data) {
  const { levels, uses } = await begin();
  levels.put(data, key);
  uses.put(useOf(key, data));
  /** @type {Use[]} */
  const all = await result(uses.getAll());
  let bytes = 0;
  for (const use of all.sort((a, b) => b.used - a.used)) {
    bytes += use.bytes;
    if (bytes <= MAX_BYTES) continue;
    levels.delete(use.key);
    uses.delete(use.key);
  }
}

/** @param {Uint8Array} hash */
function keyOf(hash) {
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** One client's way to the stored levels. If the browser refuses storage, it finds and keeps nothing. */
export class LevelStore {
  /** @type {{ key: string, data?: Uint8Array | null } | undefined} */
  #search;

  /** Returns a level, null if there is none, or undefined while it is being read. @param {Uint8Array} hash */
  get(hash) {
    const key = keyOf(hash);
    if (this.#search?.key !== key) {
      /** @type {{ key: string, data?: Uint8Array | null }} */
      const search = (this.#search = { key });
      read(key).then((data) => (search.data = data), () => (search.data = null));
    }
    const { data } = this.#search;
    if (data !== undefined) this.#search = undefined;
    return data;
  }

  /** @param {Uint8Array} hash @param {Uint8Array} data */
  put(hash, data) {
    this.#search = undefined;
    write(keyOf(hash), data).catch(() => {});
  }
}
