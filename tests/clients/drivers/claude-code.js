// Drives the real Claude Code, headless.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

import * as messages from "../harness/anthropic-messages.js";
import { MockModel } from "../harness/mock-model.js";
import { MODEL_URL } from "../harness/sandbox.js";

// The platform's own package, which works without npm's install scripts.
const PACKAGE = `@anthropic-ai/claude-code-linux-${process.arch}`;
const CLAUDE = fileURLToPath(new URL(`../node_modules/${PACKAGE}/claude`, import.meta.url));

const ENV = {
  ANTHROPIC_API_KEY: "dummy",
  ANTHROPIC_BASE_URL: MODEL_URL,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_AUTOUPDATER: "1",
  DISABLE_ERROR_REPORTING: "1",
  DISABLE_TELEMETRY: "1",
  ENABLE_TOOL_SEARCH: "false",
};

/**
 * Runs one session, whose first agent follows `scripts.main`. By default the client's own
 * permission checks are off, so only the hook can stop a call.
 */
export async function runClaude(sandbox, scripts, options = {}) {
  const { model: mainModel = "opus", permissionMode = "bypassPermissions" } = options;
  const model = new MockModel(messages, scripts);
  const command = [
    ...[CLAUDE, "-p", "@@main", "--model", mainModel, "--permission-mode", permissionMode],
    ...["--output-format", "stream-json", "--verbose"],
  ];
  const { status, stdout, stderr } = await sandbox.runClient({ command, env: ENV, model });
  assert.equal(status, 0, `Claude Code failed:\n${stdout}${stderr}`);
  const events = stdout.trim().split("\n").map((line) => JSON.parse(line));
  const notices = events.filter((event) => event.subtype === "informational");
  const refusals = events.flatMap((event) => event.permission_denials ?? []);
  return {
    model,
    shownToUser: notices.map((notice) => notice.content).join("\n"),
    refusedTools: refusals.map((call) => call.tool_name),
  };
}
