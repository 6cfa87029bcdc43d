// Drives the real Codex, headless.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { MockModel } from "../harness/mock-model.js";
import * as responses from "../harness/openai-responses.js";
import { MODEL_URL } from "../harness/sandbox.js";

const CPU = { x64: "x86_64", arm64: "aarch64" }[process.arch];
const BIN = `@openai/codex-linux-${process.arch}/vendor/${CPU}-unknown-linux-musl/bin`;
const CODEX = fileURLToPath(new URL(`../node_modules/${BIN}/codex`, import.meta.url));

const CONFIG = `
model_provider = "mock"
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false, daemon_auto_start = false }

[model_providers.mock]
name = "mock"
base_url = "${MODEL_URL}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`;

const ENV = { MOCK_KEY: "dummy", PATH: `${path.dirname(CODEX)}:/usr/bin:/bin` };

/** Runs a program that can find `codex`, cut off from the network like a session. */
export function runBesideCodex(sandbox, command, model = new MockModel(responses, {})) {
  return sandbox.runClient({ command, env: ENV, model });
}

/** `settings` are further top-level lines for `config.toml`. */
export function configureCodex(sandbox, settings = "") {
  sandbox.write(path.join(sandbox.home, ".codex/config.toml"), settings + CONFIG);
}

/** Records the trust that a person gives in /hooks, for the hash that Codex itself reports. */
export async function trustHooks(sandbox) {
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
    { id: 2, method: "hooks/list", params: { cwds: [sandbox.project] } },
  ].map((request) => JSON.stringify(request));
  const script = `coproc codex app-server; printf '%s\\n' "$@" >&"\${COPROC[1]}"; grep -m1 currentHash <&"\${COPROC[0]}"`;
  const { stdout } = await runBesideCodex(sandbox, ["bash", "-c", script, "bash", ...requests]);
  for (const { key, currentHash } of JSON.parse(stdout).result.data[0].hooks) {
    const state = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
    fs.appendFileSync(path.join(sandbox.home, ".codex/config.toml"), state);
  }
}

/** Runs one session, whose first agent follows `scripts.main`. Only the hook can stop a call. */
export async function runCodex(sandbox, scripts, { model: mainModel = "gpt-5.5", args = ["@@main"] } = {}) {
  const model = new MockModel(responses, scripts);
  const command = [CODEX, "exec", "--skip-git-repo-check", "-s", "danger-full-access", "-m", mainModel, ...args];
  const { status, stdout, stderr } = await runBesideCodex(sandbox, command, model);
  assert.equal(status, 0, `Codex failed:\n${stdout}${stderr}`);
  assert.doesNotMatch(stderr, /hook: \w+ Failed/);
  return { model };
}
