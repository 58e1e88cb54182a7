// Fills the SDK's capabilities with the host's functions.

import * as container from "berth:plugin/container@0.1.0";
import * as context from "berth:plugin/context@0.1.0";
import * as db from "berth:plugin/db@0.1.0";
import * as edge from "berth:plugin/edge@0.1.0";
import * as fs from "berth:plugin/fs@0.1.0";
import * as http from "berth:plugin/http@0.1.0";
import * as jobs from "berth:plugin/jobs@0.1.0";
import * as plugins from "berth:plugin/plugins@0.1.0";
import * as process from "berth:plugin/process@0.1.0";
import * as projects from "berth:plugin/projects@0.1.0";
import * as store from "berth:plugin/store@0.1.0";
import * as tools from "berth:plugin/tools@0.1.0";
import { Reader } from "berth:plugin/types@0.1.0";

import * as berth from "./berth.js";

/**
 * Copies functions of the host's, so that they throw `PluginError`.
 *
 * @param {any} from
 * @param {any} to
 */
function adapt(from, to) {
  for (const name of Object.getOwnPropertyNames(from)) {
    const member = from[name];
    if (typeof member !== "function" || name === "constructor") continue;
    /** @param {unknown[]} values */
    to[name] = function (...values) {
      try {
        return member.apply(this, values);
      } catch (error) {
        const { kind, message, fix, details } = Object(error).payload ?? {};
        if (!kind) throw error;
        throw new berth.PluginError(kind, message, { fix, details: JSON.parse(details ?? "null") });
      }
    };
  }
}

adapt(container, berth.container);
adapt(context, berth.context);
adapt(db, berth.db);
adapt(edge, berth.edge);
adapt(fs, berth.fs);
adapt(http, berth.http);
adapt(jobs, berth.jobs);
adapt(plugins, berth.plugins);
adapt(process, berth.process);
adapt(projects, berth.projects);
adapt(store, berth.store);
adapt(tools, berth.tools);
adapt(db.Connection.prototype, db.Connection.prototype);
adapt(Reader.prototype, Reader.prototype);
