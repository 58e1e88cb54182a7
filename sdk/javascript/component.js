// What jco builds: joins the host to plugin.js. Plugins never import it.

// First, so that whatever the plugin takes from a capability is there already.
import "./host.js";

import * as plugin from "#plugin";
import { context, PluginError } from "./berth.js";

/** @type {Map<string, Function & { action: object }>} */
const actions = new Map();
/** @type {(Function & { event: string })[]} */
const hooks = [];
for (const [name, member] of /** @type {[string, any][]} */ (Object.entries(plugin))) {
  if (typeof member !== "function") continue;
  if (member.action) actions.set(name.replace(/\B[A-Z]+/g, "_$&").toLowerCase(), member);
  if (member.event) hooks.push(member);
}

/**
 * JSON has no bytes, and no big integers, which is how every 64-bit number comes from the host.
 *
 * @param {unknown} document
 */
function encode(document) {
  return JSON.stringify(document, (_, value) => {
    if (value instanceof Uint8Array) {
      return `0x${Array.from(value, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
    }
    if (typeof value !== "bigint") return value;
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  });
}

/**
 * Gives the host any exception as an error: one that escaped would be a nameless crash.
 *
 * @template T
 * @param {() => T} work
 */
function reporting(work) {
  try {
    return work();
  } catch (error) {
    const { kind, message, fix, details } =
      error instanceof PluginError
        ? error
        : new PluginError("failed", String(error), { details: { trace: Object(error).stack } });
    throw { kind, message, fix, details: details ? encode(details) : undefined };
  }
}

/** The engine's own generator is seeded at build time, so it would repeat itself in every call. */
function random() {
  return context.random(6).reduce((fraction, byte) => (fraction + byte) / 256, 0);
}

/**
 * @param {Function} run
 * @param {string} json
 */
function runNow(run, json) {
  Math.random = random;
  const result = run(JSON.parse(json));
  if (result instanceof Promise) {
    throw new TypeError("actions and hooks cannot be async: every capability answers at once");
  }
  return result;
}

/** @type {typeof import("berth:plugin/guest@0.1.0")} */
export const guest = {
  describe: () => encode([...actions].map(([name, { action }]) => ({ name, ...action }))),

  call: (name, values) =>
    reporting(() => {
      const action = actions.get(name);
      if (!action) throw new PluginError("invalid", `there is no action \`${name}\``);
      const result = encode(runNow(action, values));
      if (!result?.startsWith("{")) throw new TypeError(`\`${name}\` must return an object`);
      return result;
    }),

  handle: ({ name, payload }) =>
    reporting(() => {
      for (const hook of hooks) if (hook.event === name) runNow(hook, payload);
    }),
};
