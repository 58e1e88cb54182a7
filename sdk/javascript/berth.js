// Write a Berth plugin in JavaScript.
//
// An action is a function that plugin.js exports, declared with `action`. Each capability (`fs`,
// `process` and so on) is the WIT interface of that name, and throws `PluginError`. Outside Berth
// the capabilities are empty: a test assigns the functions that its action reaches.

export const container = /** @type {typeof import("berth:plugin/container@0.1.0")} */ ({});
export const context = /** @type {typeof import("berth:plugin/context@0.1.0")} */ ({});
export const db = /** @type {typeof import("berth:plugin/db@0.1.0")} */ ({});
export const edge = /** @type {typeof import("berth:plugin/edge@0.1.0")} */ ({});
export const fs = /** @type {typeof import("berth:plugin/fs@0.1.0")} */ ({});
export const http = /** @type {typeof import("berth:plugin/http@0.1.0")} */ ({});
export const jobs = /** @type {typeof import("berth:plugin/jobs@0.1.0")} */ ({});
export const plugins = /** @type {typeof import("berth:plugin/plugins@0.1.0")} */ ({});
export const process = /** @type {typeof import("berth:plugin/process@0.1.0")} */ ({});
export const projects = /** @type {typeof import("berth:plugin/projects@0.1.0")} */ ({});
export const store = /** @type {typeof import("berth:plugin/store@0.1.0")} */ ({});
export const tools = /** @type {typeof import("berth:plugin/tools@0.1.0")} */ ({});

/** @import { Access, Address, Value } from "berth:plugin/db@0.1.0" */
/** @import { ErrorKind, Place } from "berth:plugin/types@0.1.0" */

const ERROR_KINDS = [
  "invalid",
  "not-found",
  "denied",
  "conflict",
  "unavailable",
  "timeout",
  "limit",
  "needs-confirmation",
  "needs-consent",
  "failed",
];

/** A failure: its cause, what to do next, and members to add to the failed result. */
export class PluginError extends Error {
  /**
   * @param {ErrorKind} kind
   * @param {string} message
   * @param {{ fix?: string, details?: object }} [more]
   */
  constructor(kind, message, { fix, details } = {}) {
    if (!ERROR_KINDS.includes(kind)) {
      throw new TypeError(`an error's kind is one of ${ERROR_KINDS.join(", ")}, not "${kind}"`);
    }
    super(message);
    this.name = "PluginError";
    this.kind = kind;
    this.fix = fix;
    this.details = details;
  }
}

/**
 * An argument's JSON Schema. It is required unless it is `optional` or has a `default`.
 *
 * @typedef {object} Argument
 * @property {keyof JsonTypes | "array"} type
 * @property {string} [description]
 * @property {readonly string[]} [enum]
 * @property {Argument} [items]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {unknown} [default]
 * @property {boolean} [optional]
 * @property {boolean} [positional] Needs no flag on the command line.
 */

/**
 * @typedef {{ string: string, integer: number, number: number, boolean: boolean,
 *   object: Record<string, any> }} JsonTypes
 */

/**
 * @template A
 * @typedef {A extends { enum: readonly (infer Choice)[] } ? Choice
 *   : A extends { items: infer Item } ? ValueOf<Item>[]
 *   : A extends { type: keyof JsonTypes } ? JsonTypes[A["type"]] : unknown[]} ValueOf
 */

/**
 * @template S
 * @typedef {{ [Name in keyof S]:
 *   ValueOf<S[Name]> | (S[Name] extends { optional: true } ? undefined : never) }} ValuesOf
 */

/**
 * @template S
 * @typedef {object} Declaration
 * @property {"read" | "write" | "destructive"} effect
 * @property {string} description Its first paragraph is the summary.
 * @property {S} [arguments]
 * @property {boolean} [project] Gives the tool the `site` and `path` arguments.
 */

/**
 * Makes a function that returns an object an action, named after its export in snake case.
 *
 * @template {Record<string, Argument>} const S
 * @template {object} Result
 * @param {Declaration<S>} declaration
 * @param {(values: ValuesOf<S>) => Result} run
 * @returns {(values?: Partial<ValuesOf<S>>) => Result} `run`, with the defaults filled in.
 */
export function action({ effect, description, arguments: declared, project = false }, run) {
  /** @type {[string, Argument][]} */
  const entries = Object.entries(declared ?? {});
  /** @param {(argument: Argument) => unknown} test */
  const named = (test) => entries.filter(([, argument]) => test(argument)).map(([name]) => name);
  /** @param {(argument: Argument) => unknown} pick */
  const byName = (pick) =>
    Object.fromEntries(entries.map(([name, argument]) => [name, pick(argument)]));

  const input = {
    type: "object",
    properties: byName(schema),
    required: named((argument) => !argument.optional && argument.default === undefined),
  };
  const positional = named((argument) => argument.positional);
  const defaults = byName((argument) => argument.default);
  /** @param {object} [values] */
  const call = (values) => run(/** @type {ValuesOf<S>} */ ({ ...defaults, ...values }));
  return Object.assign(call, { action: { description, effect, input, positional, project } });
}

/** @param {Argument} argument */
function schema({ optional: _optional, positional: _positional, default: fallback, ...keywords }) {
  if (fallback === undefined) return keywords;
  const description = `${keywords.description ?? ""} Default: ${JSON.stringify(fallback)}.`;
  return { ...keywords, description: description.trimStart() };
}

/**
 * Once exported, calls `run` with the payload of each `event`: a timer's, or one in plugin.toml.
 *
 * @param {string} event
 * @param {(payload: any) => void} run
 * @returns {(payload: any) => void}
 */
export function on(event, run) {
  return Object.assign(run.bind(undefined), { event });
}

/**
 * Calls another tool's action on this call's project, and decodes its result.
 *
 * @param {string} tool
 * @param {string} name
 * @param {object} [values]
 */
export function call(tool, name, values) {
  return JSON.parse(tools.call(tool, JSON.stringify({ ...values, action: name })));
}

/**
 * Sends the event `<plugin>.<name>` to the plugins that listen for it, without waiting.
 *
 * @param {string} name
 * @param {unknown} [payload]
 */
export function emit(name, payload = null) {
  tools.emit(name, JSON.stringify(payload));
}

/** The plugin's table in the user's config.toml, `[plugins.<name>]`. */
export function settings() {
  return JSON.parse(context.settings());
}

/** The plugin's own lasting keys, whose values are JSON. */
class Store {
  #space;

  /** @param {"state" | "secrets"} space */
  constructor(space) {
    this.#space = space;
  }

  /**
   * The value of a key, or null.
   *
   * @param {string} key
   */
  get(key) {
    return JSON.parse(store.get(this.#space, key) ?? "null");
  }

  /** The keys that start with `prefix` and their values, in key order. */
  scan(prefix = "") {
    return new Map(store.scan(this.#space, prefix).map(([key, text]) => [key, JSON.parse(text)]));
  }

  /**
   * Sets a key, durably.
   *
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    store.commit(this.#space, [], [{ key, value: JSON.stringify(value) }]);
  }

  /**
   * Removes a key, if it is there.
   *
   * @param {string} key
   */
  delete(key) {
    store.commit(this.#space, [], [{ key }]);
  }

  /**
   * Sets a key to `change` of its value, again if another call changed it meanwhile.
   *
   * @template T
   * @param {string} key
   * @param {(value: any) => T} change
   */
  update(key, change) {
    for (;;) {
      const old = store.get(this.#space, key);
      const value = change(JSON.parse(old ?? "null"));
      const changes = [{ key, value: JSON.stringify(value) }];
      if (store.commit(this.#space, [{ key, value: old }], changes)) return value;
    }
  }
}

export const STATE = new Store("state");
export const SECRETS = new Store("secrets");

/**
 * A file or folder, as the capabilities take it.
 *
 * @param {string} path
 * @param {Place["tag"]} [base]
 * @returns {Place}
 */
export function place(path, base = "project") {
  return { tag: base, val: path };
}

/**
 * A UTF-8 file of the project, less any byte order mark, or null if it does not exist.
 *
 * @param {string} path
 */
export function readText(path) {
  let bytes;
  try {
    bytes = fs.read(place(path));
  } catch (error) {
    if (error instanceof PluginError && error.kind === "not-found") return null;
    throw error;
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    const fix = "Save the file as UTF-8.";
    throw new PluginError("invalid", `${path} is not UTF-8 text: ${error}`, { fix });
  }
}

/** @typedef {boolean | bigint | number | string | Uint8Array | null} Cell */

/** A connection whose parameters and cells are plain values. */
export class Database {
  #connection;

  /**
   * @param {Address} address
   * @param {Access} [access]
   */
  constructor(address, access = "read") {
    this.#connection = db.connect(address, access);
    this.dialect = address.tag === "server" ? address.val.protocol : address.tag;
  }

  /**
   * Runs one statement. Placeholders are the dialect's own: `?`, or `$1` for `postgres`.
   *
   * @param {string} sql
   * @param {Cell[]} [params]
   */
  query(sql, params = [], { limit = 1000, timeoutMs = 15_000 } = {}) {
    const result = this.#connection.query(sql, params.map(sqlValue), limit, timeoutMs);
    const rows = result.rows.map((row) =>
      row.map((cell) => (cell.tag === "null" ? null : cell.val)),
    );
    return { ...result, rows };
  }
}

/**
 * Connects to the database that the app's own settings name. Needs the grants
 * `tools = ["env.database"]` and `database`, and `files` for a SQLite file.
 *
 * @param {Access} [access]
 */
export function connectToSite(access) {
  const { sqlite, server } = call("env", "database").database ?? {};
  if (sqlite) {
    const file = place(sqlite.file, sqlite.file.startsWith("/") ? "host" : "project");
    return new Database({ tag: "sqlite", val: file }, access);
  }
  if (server) {
    return new Database({ tag: "server", val: { ...server, protocol: server.family } }, access);
  }
  const fix = "Run `site up` or `db set`.";
  throw new PluginError("not-found", "the app's settings name no database", { fix });
}

/**
 * @param {Cell} value
 * @returns {Value}
 */
function sqlValue(value) {
  if (value === null) return { tag: "null" };
  if (value instanceof Uint8Array) return { tag: "bytes", val: value };
  switch (typeof value) {
    case "boolean":
      return { tag: "boolean", val: value };
    case "string":
      return { tag: "text", val: value };
    case "bigint":
      return { tag: "integer", val: value };
    case "number":
      return Number.isSafeInteger(value)
        ? { tag: "integer", val: BigInt(value) }
        : { tag: "real", val: value };
    default:
      throw new TypeError(`a query's parameter cannot be ${typeof value}`);
  }
}
