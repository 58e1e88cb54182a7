import { action, PluginError } from "#berth";

export const hello = action(
  {
    effect: "read",
    description: "Greets someone.",
    arguments: { name: { type: "string", description: "Who to greet.", positional: true } },
  },
  ({ name }) => {
    if (!name.trim()) {
      throw new PluginError("invalid", "the name is empty", { fix: "Give a name, such as Ada." });
    }
    return { greeting: `Hello, ${name}!` };
  },
);
