// Drives the real Claude Code, headless or in a terminal.

import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";

import * as messages from "../harness/anthropic-messages.js";
import { MockModel } from "../harness/mock-model.js";
import { MODEL_URL } from "../harness/sandbox.js";

// The platform's own package, which works without npm's install scripts.
const PACKAGE = `@anthropic-ai/claude-code-linux-${process.arch}`;
export const CLAUDE = fileURLToPath(new URL(`../node_modules/${PACKAGE}/claude`, import.meta.url));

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
  const { model: mainModel = "opus", permissionMode = "bypassPermissions", args = [], env, prompt = "@@main" } = options;
  const model = new MockModel(messages, scripts);
  const command = [
    ...[CLAUDE, "-p", prompt, "--model", mainModel, "--permission-mode", permissionMode],
    ...["--output-format", "stream-json", "--verbose", ...args],
  ];
  const { status, stdout, stderr } = await sandbox.runClient({ command, env: { ...ENV, ...env }, model });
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

/** Waits for `condition` to hold. */
export async function until(condition, patienceMs = 40_000) {
  for (const started = Date.now(); !condition(); await setTimeout(50)) {
    assert.ok(Date.now() - started < patienceMs, `it never came about that ${condition}`);
  }
}

/**
 * Runs one session in a terminal, for as long as `person` takes. That is given a function which
 * types a line as soon as the agent has ended its turn, and one which presses a key at once.
 */
export async function converseWithClaude(sandbox, scripts, person) {
  const firstRunDone = {
    hasCompletedOnboarding: true,
    bypassPermissionsModeAccepted: true,
    customApiKeyResponses: { approved: [ENV.ANTHROPIC_API_KEY] },
    projects: { [sandbox.project]: { hasTrustDialogAccepted: true } },
  };
  sandbox.write("../.claude.json", JSON.stringify(firstRunDone));
  const model = new MockModel(messages, scripts);
  const [keyboard, end] = [new PassThrough(), new AbortController()];
  const client = `stty cols 200 rows 50; '${CLAUDE}' @@main --model opus --permission-mode bypassPermissions`;
  const session = sandbox.runClient({
    command: ["script", "--quiet", "--command", client, "/dev/null"],
    env: { ...ENV, TERM: "xterm-256color", CLAUDE_CODE_DISABLE_TERMINAL_TITLE: "1" },
    model,
    input: keyboard,
    signal: end.signal,
  });
  const type = async (line) => {
    await until(() => model.hasEndedTurn("main"));
    // Keys that come together count as a paste, in which Enter sends nothing.
    for (const keys of [line, "\r"]) await setTimeout(1000).then(() => keyboard.write(keys));
  };
  const failure = await person(type, (key) => keyboard.write(key)).then(() => undefined, (error) => error);
  end.abort();
  const { stdout } = await session;
  if (failure) throw new Error(`${failure.message}\nThe screen:\n${stripVTControlCharacters(stdout).replace(/\s+/g, " ")}`);
  return model;
}
