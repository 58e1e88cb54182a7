// The `console` of a built plugin, which writes to the daemon's log. jco's own would add an import
// that Berth does not provide.

import { context } from "./berth.js";

/** @param {unknown} value */
function text(value) {
  const isData = typeof value === "object" && !(value instanceof Error);
  if (!isData) return String(value);
  return JSON.stringify(value, (_, member) => (typeof member === "bigint" ? `${member}` : member));
}

/**
 * @param {Parameters<typeof context.log>[0]} level
 * @returns {(...values: unknown[]) => void}
 */
function writer(level) {
  return (...values) => context.log(level, values.map(text).join(" "));
}

export default {
  debug: writer("debug"),
  log: writer("info"),
  info: writer("info"),
  warn: writer("warn"),
  error: writer("error"),
};
