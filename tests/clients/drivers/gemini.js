// Drives the real Gemini CLI, headless.

import assert from "node:assert/strict";
import path from "node:path";
import { fileURLToPath } from "node:url";

import * as content from "../harness/gemini-content.js";
import { MockModel } from "../harness/mock-model.js";
import { MODEL_URL } from "../harness/sandbox.js";

const GEMINI = fileURLToPath(new URL("../node_modules/.bin/gemini", import.meta.url));

const ENV = {
  GEMINI_API_KEY: "dummy",
  GEMINI_CLI_NO_RELAUNCH: "true",
  GEMINI_CLI_TRUST_WORKSPACE: "true",
  GOOGLE_GEMINI_BASE_URL: MODEL_URL,
};

const SETTINGS = {
  general: { enableAutoUpdate: false },
  model: { disableLoopDetection: true },
  privacy: { usageStatisticsEnabled: false },
  security: { auth: { selectedType: "gemini-api-key" } },
  telemetry: { enabled: false },
  tools: { useRipgrep: false },
};

/** Call it before `hx-hook install`, which adds to the same file. */
export function configureGemini(sandbox, settings = {}) {
  const text = `// The client accepts comments.\n${JSON.stringify({ ...SETTINGS, ...settings }, null, 2)}\n`;
  sandbox.write(path.join(sandbox.home, ".gemini/settings.json"), text);
}

/** Runs one session, whose first agent follows `scripts.main`. Only the hook can stop a call. */
export async function runGemini(sandbox, scripts, { args = [] } = {}) {
  const model = new MockModel(content, scripts);
  const options = ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "@@main", ...args];
  const command = [process.execPath, GEMINI, ...options];
  const { status, stdout, stderr } = await sandbox.runClient({ command, env: ENV, model });
  assert.equal(status, 0, `Gemini CLI failed:\n${stdout}${stderr}`);
  return { model };
}
