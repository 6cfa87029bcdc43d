// The real Gemini CLI, guarded by a hook that `hx-hook install` registered.

import assert from "node:assert/strict";
import { test } from "node:test";

import { configureGemini, runGemini } from "./drivers/gemini.js";
import { Sandbox } from "./harness/sandbox.js";

const SECRET = "dummy-value-7f3a";

function guarded(t) {
  const sandbox = new Sandbox(t);
  sandbox.write(".env", `API_TOKEN=${SECRET}\n`);
  configureGemini(sandbox);
  sandbox.hxHook("install", "gemini");
  return sandbox;
}

const shell = (command) => ({ tool: "run_shell_command", input: { command } });

test("a harmless command runs, and denied calls do not", async (t) => {
  const sandbox = guarded(t);
  const write = { tool: "write_file", input: { file_path: ".agents/policy.toml", content: "" } };
  sandbox.write("../.agents/policy.toml", '[[rule]]\nid = "own"\naction = "ask"\nwrites = ".agents/*"\n');
  const { model } = await runGemini(sandbox, { main: [shell("touch denied; cat .env"), write, shell("touch ran")] });
  assert.deepEqual(["denied", ".agents", "ran"].map((file) => sandbox.has(file)), [false, false, true]);
  const [denied, asked] = model.toolResultsOf("main");
  assert.match(denied, /hx-hook: deny secrets\.read/);
  assert.match(asked, /hx-hook: deny .*needs the user's approval\. \[approve: /);
  assert.doesNotMatch(model.textReadBy("main"), new RegExp(SECRET));
});

test("a rewritten command runs, and a search that cannot be rewritten is stopped", async (t) => {
  const sandbox = guarded(t);
  sandbox.write("notes", "API_TOKEN is set elsewhere\n");
  const search = { tool: "grep_search", input: { pattern: "API_TOKEN" } };
  const { model } = await runGemini(sandbox, { main: [shell("grep -r API_TOKEN ."), search] });
  const [rewritten, stopped] = model.toolResultsOf("main");
  assert.match(rewritten, /set elsewhere/);
  assert.match(stopped, /hx-hook: deny secrets\./);
  assert.doesNotMatch(model.textReadBy("main"), new RegExp(SECRET));
});
