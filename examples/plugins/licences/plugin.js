import { action, PluginError, readText } from "#berth";

/** @typedef {{ name: string, version: string, licence: string, from: string }} Package */

const UNKNOWN = "unknown";

const dev = /** @type {const} */ ({
  type: "boolean",
  description: "Include what only development needs.",
  default: false,
});

export const summary = action(
  {
    effect: "read",
    description: "Counts the project's packages by licence, rarest first.",
    project: true,
    arguments: { dev },
  },
  ({ dev }) => {
    const all = lockedPackages(dev);
    /** @type {Map<string, string[]>} */
    const names = new Map();
    for (const { licence, name } of all) names.set(licence, [...(names.get(licence) ?? []), name]);
    const licences = [...names]
      .map(([licence, found]) => ({ licence, packages: found.length, example: found[0] }))
      .sort((one, other) => one.packages - other.packages);
    return { packages: all.length, licences };
  },
);

export const find = action(
  {
    effect: "read",
    description: "Lists the packages under a licence.",
    project: true,
    arguments: {
      licence: {
        type: "string",
        description: `Part of a licence's name, such as GPL, or "${UNKNOWN}".`,
        positional: true,
      },
      dev,
      limit: { type: "integer", description: "The most to list.", minimum: 1, default: 100 },
    },
  },
  ({ licence, dev, limit }) => {
    const part = licence.toLowerCase();
    const found = lockedPackages(dev).filter((one) => one.licence.toLowerCase().includes(part));
    return { found: found.length, packages: found.slice(0, limit) };
  },
);

/** @param {boolean} dev */
function lockedPackages(dev) {
  const [composer, npm] = ["composer.lock", "package-lock.json"].map(readJson);
  if (!composer && !npm) {
    throw new PluginError("not-found", "the project has no composer.lock or package-lock.json", {
      fix: "Install its dependencies first.",
    });
  }
  return [
    ...(composer ? composerPackages(composer, dev) : []),
    ...(npm ? npmPackages(npm, dev) : []),
  ];
}

/** @param {string} file */
function readJson(file) {
  const text = readText(file);
  try {
    return JSON.parse(text ?? "null");
  } catch (error) {
    throw new PluginError("invalid", `${file} is not JSON: ${error}`);
  }
}

/**
 * @param {{ packages?: any[], "packages-dev"?: any[] }} lock
 * @param {boolean} dev
 * @returns {Package[]}
 */
function composerPackages(lock, dev) {
  const locked = [...(lock.packages ?? []), ...((dev && lock["packages-dev"]) || [])];
  return locked.map((entry) => listed(entry, "composer"));
}

/**
 * @param {{ packages?: Record<string, any> }} lock
 * @param {boolean} dev
 * @returns {Package[]}
 */
function npmPackages(lock, dev) {
  if (!lock.packages) {
    throw new PluginError("invalid", "package-lock.json is too old to record licences", {
      fix: "Run `npm install` with npm 7 or later.",
    });
  }
  // The other keys, and links, are the project's own packages.
  return Object.entries(lock.packages)
    .filter(([path, entry]) => path.includes("node_modules/") && !entry.link && (dev || !entry.dev))
    .map(([path, entry]) => listed({ name: path.split("node_modules/").pop(), ...entry }, "npm"));
}

/**
 * @param {{ name: string, version: string, license?: string | string[] }} entry
 * @param {string} from
 * @returns {Package}
 */
function listed({ name, version, license = [] }, from) {
  // A list of licences is a choice between them.
  return { name, version, licence: [license].flat().join(" OR ") || UNKNOWN, from };
}
