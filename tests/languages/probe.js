// Actions that reach each part of the JavaScript SDK. probe.py has the same ones.

import * as berth from "#berth";

const { action, fs, on, place, PluginError, process, STATE, tools } = berth;

export const echo = action(
  {
    effect: "read",
    description: "Echoes.",
    arguments: {
      words: { type: "array", items: { type: "string" } },
      times: { type: "integer", description: "How often.", default: 2 },
      mood: { type: "string", enum: ["calm", "loud"], optional: true },
    },
  },
  ({ words, times, mood }) => ({ words: Array(times).fill(words).flat(), mood: mood ?? null }),
);

export const useCapabilities = action(
  { effect: "write", description: "Uses capabilities.", project: true },
  () => {
    STATE.set("gone", 1);
    STATE.delete("gone");
    STATE.update("calls", (calls) => (calls ?? 0) + 1);
    fs.write(place("note", "data"), new TextEncoder().encode("kept"), undefined);
    let refusal;
    try {
      berth.readText("private.txt");
    } catch (error) {
      refusal = error instanceof PluginError && error.kind;
    }
    const { head } = process.run(
      { target: { tag: "local" }, argv: ["echo", "ran"], environment: [], input: new Uint8Array() },
      10_000,
      100,
    );
    tools.setTimer({ name: "tick", delayMs: 0n, payload: '{"from": "timer"}' });
    const values = [41, "é", null, new Uint8Array([0, 255])];
    console.warn("logged", 1);
    return {
      state: Object.fromEntries([...STATE.scan("calls"), ...STATE.scan("gone")]),
      text: [berth.readText("notes.txt"), berth.readText("absent.txt")],
      streamed: new TextDecoder().decode(fs.open(place("note", "data"), 1n).next(10)),
      refusal,
      output: new TextDecoder().decode(head),
      dialect: berth.connectToSite().dialect,
      settings: berth.settings(),
      query: berth.connectToSite().query("SELECT ? + 1 AS n, ?, ?, ?", values),
    };
  },
);

export const tick = on("tick", (payload) => STATE.set("tick", payload));

export const ticked = action(
  { effect: "read", description: "Gives the timer's payload, and a random number." },
  () => ({
    payload: STATE.get("tick"),
    random: Math.random(),
  }),
);

export const fail = action(
  {
    effect: "read",
    description: "Fails.",
    project: true,
    arguments: { how: { type: "string", enum: ["error", "host", "bug", "result"] } },
  },
  ({ how }) => {
    if (how === "error") {
      const more = { fix: "Wait.", details: { left: 3 } };
      throw new PluginError("conflict", "not yet", more);
    }
    if (how === "host") berth.connectToSite().query("SELECT * FROM absent");
    if (how === "bug") throw new RangeError("a slip");
    return ["a list"];
  },
);
