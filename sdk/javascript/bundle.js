// How jco's bundler, Rolldown, is set up. This file runs from a plugin's .berth-sdk/sdk/javascript.

import { fileURLToPath } from "node:url";

/** @param {string} path */
const near = (path) => fileURLToPath(new URL(path, import.meta.url));

export default {
  // It would warn of every BigInt literal, which the engine has.
  checks: { toleratedTransform: false },
  external: [/^berth:/],
  resolve: { alias: { "#berth": near("berth.js"), "#plugin": near("../../../plugin.js") } },
  transform: { inject: { console: [near("console.js"), "default"] } },
};
