import assert from "node:assert/strict";
import { test } from "node:test";

import { fs, PluginError } from "#berth";
import { find, summary } from "./plugin.js";

/** @param {Record<string, object>} files */
function project(files) {
  fs.read = ({ val: path }) => {
    if (!files[path]) throw new PluginError("not-found", path);
    return new TextEncoder().encode(JSON.stringify(files[path]));
  };
}

test("counts Composer's packages, with development's on request", () => {
  project({
    "composer.lock": {
      packages: [
        { name: "a/one", license: ["MIT"] },
        { name: "a/two", license: ["MIT"] },
        { name: "a/dual", license: ["BSD-3-Clause", "GPL-2.0-only"] },
      ],
      "packages-dev": [{ name: "a/tests" }],
    },
  });
  assert.deepEqual(summary().licences, [
    { licence: "BSD-3-Clause OR GPL-2.0-only", packages: 1, example: "a/dual" },
    { licence: "MIT", packages: 2, example: "a/one" },
  ]);
  assert.equal(find({ licence: "unknown", dev: true }).packages[0].name, "a/tests");
});

test("names npm's nested packages, and leaves out the project's own", () => {
  const mit = { version: "1.0.0", license: "MIT" };
  const packages = {
    "": mit,
    "node_modules/own": { link: true },
    "node_modules/vite": { ...mit, dev: true },
    "node_modules/a/node_modules/@scope/b": mit,
  };
  project({ "package-lock.json": { packages } });
  assert.deepEqual(find({ licence: "" }).packages, [
    { name: "@scope/b", version: "1.0.0", licence: "MIT", from: "npm" },
  ]);
});

test("says when there is nothing to read", () => {
  project({});
  assert.throws(summary, { kind: "not-found" });
  project({ "package-lock.json": { lockfileVersion: 1 } });
  assert.throws(summary, /too old/);
});
