// Drives the real GitHub Copilot CLI, headless.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { MockModel } from "../harness/mock-model.js";
import * as chat from "../harness/openai-chat.js";
import { MODEL_URL } from "../harness/sandbox.js";

export const COPILOT = fileURLToPath(new URL(`../node_modules/@github/copilot-linux-${process.arch}/copilot`, import.meta.url));

// The client unpacks itself into its cache, which takes seconds, so the runs share one.
const CACHE = fs.mkdtempSync(path.join(os.tmpdir(), "hx-copilot-"));
process.on("exit", () => fs.rmSync(CACHE, { recursive: true, force: true }));

const ENV = {
  COPILOT_AUTO_UPDATE: "false",
  COPILOT_OFFLINE: "true",
  COPILOT_PROVIDER_BASE_URL: `${MODEL_URL}/v1`,
  XDG_CACHE_HOME: CACHE,
};

export const bash = (command, more) => ({ tool: "bash", input: { command, description: "Run it", ...more } });

/** Starts a sub-agent that follows `script`. */
export function task(script, more) {
  const input = { name: script, description: "Do a task", prompt: `@@${script}`, agent_type: "general-purpose", ...more };
  return { tool: "task", input };
}

/** Runs one session, whose first agent follows `scripts.main`. By default only the hook can stop a call. */
export async function runCopilot(sandbox, scripts, { model: name = "claude-opus-5", args = ["--allow-all"] } = {}) {
  const model = new MockModel(chat, scripts);
  const command = [COPILOT, "-p", "@@main", ...args];
  const { status, stdout, stderr } = await sandbox.runClient({ command, env: { ...ENV, COPILOT_MODEL: name }, model });
  assert.equal(status, 0, `Copilot CLI failed:\n${stdout}${stderr}`);
  return { model, stdout };
}
