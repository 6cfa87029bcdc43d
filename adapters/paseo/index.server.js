// hx-hook's plugin for Paseo's daemon. `hx-hook install paseo` overwrites this file.
// It asks the binary about each agent that another agent starts, and rejects what that denies.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { resolve } from "node:path";

// `install` fills in the path, which is absolute or relative to the home folder.
const BINARY = resolve(homedir(), ".cargo/bin/hx-hook");
// Past the binary's own deadline, and within Paseo's.
const TIMEOUT_MS = 10_000;
// One hook sees the model and the other the parent. Only `env` gets from the first to the second.
const MODEL_VARIABLE = "HX_HOOK_PASEO_MODEL";

/**
 * @typedef {{ env?: Record<string, string> }} Launch
 * @typedef {Launch & { config: { model?: string } }} CreateRequest
 * @typedef {Launch & { reason: string, provider: string, cwd: string, labels?: Record<string, string> }} OpenRequest
 * @typedef {(name: string, handler: (event: { request: any }) => unknown) => (() => void) | void} Register
 */

/** @param {{ request: CreateRequest }} event */
async function noteModel({ request }) {
  return { ...request, env: { ...request.env, [MODEL_VARIABLE]: request.config.model ?? "" } };
}

/** @param {{ request: OpenRequest }} event */
async function judge({ request }) {
  const { [MODEL_VARIABLE]: model, ...env } = request.env ?? {};
  const { reason, provider, cwd, labels } = request;
  // A person's own agent never waits for the binary, so not even a broken one can stop it.
  if (reason === "create" && labels?.["paseo.parent-agent-id"]?.trim()) {
    const refusal = await refusalOf({ request: { reason, provider, cwd, labels }, model });
    if (refusal) throw new Error(refusal);
  }
  return model === undefined ? undefined : { ...request, env };
}

/**
 * @param {object} payload
 * @returns {Promise<string | undefined>} The report, unless the agent may start.
 */
function refusalOf(payload) {
  return new Promise((done) => {
    const limits = { timeout: TIMEOUT_MS, killSignal: /** @type {const} */ ("SIGKILL") };
    const child = execFile(BINARY, ["hook", "paseo"], limits, (error, stdout, stderr) => {
      if (error?.code === 2 && stderr) return done(stderr.trim());
      try {
        if (error) throw error;
        const { verdict, report } = JSON.parse(stdout);
        done(verdict === "allow" ? undefined : report || fault("it gave no verdict"));
      } catch {
        done(fault(String(error?.code ?? error?.signal ?? "it gave no verdict")));
      }
    });
    // The binary may refuse before it has read everything; its status tells.
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
}

/** @param {string} cause */
function fault(cause) {
  const fix = "Ask the user to reinstall hx-hook and run `hx-hook install paseo`.";
  return `hx-hook: deny guard.fault: ${BINARY} failed (${cause}). ${fix}`;
}

/** @param {{ addHook?: Register, before: Register }} server */
export default function contribute(server) {
  const removers = server.addHook
    ? [server.addHook("agent.create.before", noteModel), server.addHook("agent.open.before", judge)]
    : [server.before("agent.create", noteModel), server.before("agent.session_open", judge)];
  return () => removers.forEach((remove) => remove?.());
}
