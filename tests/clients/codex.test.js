// The real Codex, guarded by a hook that `hx-hook install` registered and the user trusted.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";

import { configureCodex, runBesideCodex, runCodex, trustHooks } from "./drivers/codex.js";
import { Sandbox } from "./harness/sandbox.js";

const SECRET = "dummy-value-7f3a";
const TOP = "gpt-6.2-astra";
const HIGH = "gpt-6.2-sol";

function installed(t, settings) {
  const sandbox = new Sandbox(t);
  sandbox.write(".env", `API_TOKEN=${SECRET}\n`);
  configureCodex(sandbox, settings);
  sandbox.hxHook("install", "codex");
  return sandbox;
}

async function guarded(t, settings) {
  const sandbox = installed(t, settings);
  await trustHooks(sandbox);
  return sandbox;
}

const shell = (cmd) => ({ tool: "exec_command", input: { cmd } });
const patch = (...files) =>
  ["*** Begin Patch", ...files.map((file) => `*** Add File: ${file}\n+x`), "*** End Patch"].join("\n");
const spawn = (input) => [
  { tool: "collaboration.spawn_agent", input: { task_name: "scan", message: "@@child", ...input } },
  { tool: "collaboration.wait_agent", input: { timeout_ms: 10_000 } },
];
const logOf = (sandbox) => sandbox.hxHook("log", "--json").trim().split("\n").map((line) => JSON.parse(line));

describe("tool calls", () => {
  test("a harmless command runs, and a denied one does not", async (t) => {
    const sandbox = await guarded(t);
    const { model } = await runCodex(sandbox, { main: [shell("touch denied; cat .env"), shell("touch ran")] });
    assert.deepEqual([sandbox.has("denied"), sandbox.has("ran")], [false, true]);
    assert.match(model.toolResultsOf("main")[0], /hx-hook: deny secrets\.read/);
    assert.doesNotMatch(model.textReadBy("main"), new RegExp(SECRET));
  });

  test("one file that needs approval stops a whole patch", async (t) => {
    const sandbox = await guarded(t);
    const main = [patch("denied", ".env"), patch("ran")].map((input) => ({ tool: "apply_patch", input }));
    const { model } = await runCodex(sandbox, { main });
    assert.deepEqual([sandbox.has("denied"), sandbox.has("ran")], [false, true]);
    assert.match(model.toolResultsOf("main")[0], /hx-hook: deny .*needs the user's approval\. \[approve: /);
  });

  test("a patch in a heredoc, which is delivered twice, is logged once", async (t) => {
    const sandbox = await guarded(t);
    sandbox.write("sub/keep", "");
    const heredoc = (file) => `apply_patch <<'EOF'\n${patch(file)}\nEOF`;
    await runCodex(sandbox, { main: [shell(heredoc("one")), shell(`cd sub && ${heredoc("two")}`)] });
    assert.ok(sandbox.has("one") && sandbox.has("sub/two"));
    assert.deepEqual(logOf(sandbox).map((line) => line.tool), ["apply_patch", "apply_patch"]);
  });

  test("a rewritten command runs in place of the original", async (t) => {
    const sandbox = await guarded(t);
    sandbox.write("notes", "API_TOKEN is set elsewhere\n");
    const { model } = await runCodex(sandbox, { main: [shell("grep -r API_TOKEN .")] });
    assert.match(model.textReadBy("main"), /set elsewhere/);
    assert.match(model.textReadBy("main"), /hx-hook: rewrite/);
    assert.doesNotMatch(model.textReadBy("main"), new RegExp(SECRET));
  });
});

describe("the model cap", () => {
  test("a named model is capped, and keeps its effort", async (t) => {
    const main = spawn({ model: TOP, reasoning_effort: "xhigh", fork_turns: "none" });
    const { model } = await runCodex(await guarded(t), { main }, { model: HIGH });
    assert.deepEqual([model.modelsOf("child"), model.effortsOf("child")], [[HIGH], ["xhigh"]]);
  });

  test("an inherited model is capped, and the caller keeps its own", async (t) => {
    const sandbox = await guarded(t, 'model_reasoning_effort = "high"');
    const { model } = await runCodex(sandbox, { main: spawn({ fork_turns: "none" }) }, { model: TOP });
    assert.deepEqual([model.modelsOf("child"), model.effortsOf("child")], [[HIGH], ["high"]]);
    assert.deepEqual(model.modelsOf("main"), [TOP]);
  });

  test("so is a child that takes over the conversation, as it does by default", async (t) => {
    const { model } = await runCodex(await guarded(t), { main: spawn({}) }, { model: TOP });
    assert.deepEqual(model.modelsOf("main"), [TOP, HIGH]);
  });

  test("a role whose file names a model above the ceiling does not start", async (t) => {
    const sandbox = await guarded(t);
    const role = `name = "big"\ndescription = "d"\ndeveloper_instructions = "d"\nmodel = "${TOP}"\n`;
    sandbox.write("../.codex/agents/big.toml", role);
    const [start] = spawn({ agent_type: "big", fork_turns: "none" });
    const { model } = await runCodex(sandbox, { main: [start] }, { model: HIGH });
    assert.match(model.toolResultsOf("main")[0], /hx-hook: deny model\.cap/);
    assert.deepEqual(model.modelsOf("child"), []);
  });
});

test("a child's file is free again once the child has ended", async (t) => {
  const sandbox = await guarded(t);
  sandbox.write("../.agents/policy.toml", '[[rule]]\nid = "one-owner"\naction = "deny"\nowns = "written-file"');
  const start = (name) => spawn({ task_name: name, message: `@@${name}`, model: "gpt-5.5", fork_turns: "none" });
  const scripts = { main: [...start("one"), ...start("two")], one: [shell("echo 1 >> file")], two: [shell("echo 2 >> file")] };
  await runCodex(sandbox, scripts, { model: HIGH });
  assert.equal(fs.readFileSync(`${sandbox.project}/file`, "utf8"), "1\n2\n");
});

test("doctor fails until the hook is trusted", async (t) => {
  const sandbox = installed(t);
  const doctor = () => runBesideCodex(sandbox, [sandbox.hookBinary, "doctor", "codex"]);
  const before = await doctor();
  assert.equal(before.status, 1, before.stdout);
  assert.match(before.stdout, /type \/hooks/);
  await trustHooks(sandbox);
  const after = await doctor();
  assert.equal(after.status, 0, after.stdout);
  assert.match(after.stdout, /Codex trusts the hook/);
});
