import assert from "node:assert/strict";
import { test } from "node:test";

import { hello } from "./plugin.js";

test("greets by name", () => {
  assert.deepEqual(hello({ name: "Ada" }), { greeting: "Hello, Ada!" });
});

test("refuses an empty name", () => {
  assert.throws(() => hello({ name: " " }), { kind: "invalid" });
});
