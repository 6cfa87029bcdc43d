// The real GitHub Copilot CLI, guarded by a hook that `hx-hook install` registered.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { COPILOT, bash, runCopilot, task } from "./drivers/copilot.js";
import { MODEL_URL, Sandbox } from "./harness/sandbox.js";

const SECRET = "dummy-value-7f3a";
const rule = (id, action, conditions) => `[[rule]]\nid = "${id}"\naction = "${action}"\n${conditions}\nreason = "Mine."\n`;
const modelsOf = (model, ...scripts) => scripts.map((script) => model.modelsOf(script).join().split("#")[0]);

function guarded(t, policy = "") {
  const sandbox = new Sandbox(t);
  sandbox.write(".env", `API_TOKEN=${SECRET}\n`);
  sandbox.write("../.agents/policy.toml", policy);
  sandbox.hxHook("install", "copilot");
  return sandbox;
}

test("a harmless command runs, a rewritten one runs as rewritten, and denied calls do not", async (t) => {
  const sandbox = guarded(t);
  sandbox.write("notes", "API_TOKEN is set elsewhere\n");
  const main = [
    bash("touch denied; cat .env"),
    { tool: "view", input: { path: path.join(sandbox.project, ".env") } },
    { tool: "grep", input: { pattern: "API_TOKEN", output_mode: "content" } },
    bash("grep -r API_TOKEN ."),
    bash("touch ran"),
  ];
  const { model, stdout } = await runCopilot(sandbox, { main });
  assert.deepEqual([sandbox.has("denied"), sandbox.has("ran")], [false, true]);
  const results = model.toolResultsOf("main");
  for (const result of results.slice(0, 3)) assert.match(result, /hx-hook: deny secrets\./);
  assert.match(results[3], /set elsewhere/);
  assert.match(stdout, /hx-hook: rewrite /);
  assert.doesNotMatch(model.bodies.join(), new RegExp(SECRET));
});

test("an ask is not answered by --allow-all, and its code lets a patch through once", async (t) => {
  const sandbox = guarded(t, rule("own", "ask", 'writes = "db/*"'));
  const main = [{ tool: "apply_patch", input: { input: "*** Begin Patch\n*** Add File: db/1.sql\n+x\n*** End Patch\n" } }];
  const { model } = await runCopilot(sandbox, { main }, { model: "gpt-5.4" });
  assert.ok(!sandbox.has("db"));
  sandbox.approve(/needs the user's approval\. \[approve: (\w+)/.exec(model.toolResultsOf("main")[0])[1]);
  await runCopilot(sandbox, { main }, { model: "gpt-5.4" });
  assert.ok(sandbox.has("db/1.sql"));
});

test("neither a pass nor a rewrite skips the client's own prompt", async (t) => {
  const sandbox = guarded(t, rule("own", "rewrite", 'command = "mkdir"\nto = "touch"'));
  const { model } = await runCopilot(sandbox, { main: [bash("touch a"), bash("mkdir b")] }, { args: [] });
  assert.deepEqual(model.toolResultsOf("main").map((result) => /^Permission denied/.test(result)), [true, true]);
  assert.deepEqual([sandbox.has("a"), sandbox.has("b")], [false, false]);
});

test("with the binary gone, no call runs", async (t) => {
  const sandbox = guarded(t);
  fs.rmSync(sandbox.hookBinary);
  const { model } = await runCopilot(sandbox, { main: [bash("touch ran")] });
  assert.match(model.toolResultsOf("main")[0], /hook errored/);
  assert.ok(!sandbox.has("ran"));
});

test("a child is capped, whether its model is named, defined, configured or inherited", async (t) => {
  const sandbox = guarded(t);
  const define = (name, fields) => sandbox.write(`../.copilot/agents/${name}.agent.md`, `---\ndescription: For a test\n${fields}\n---\nWork.\n`);
  define("big", "model: claude-fable-5.1");
  define("small", "model: claude-haiku-4.5");
  define("fixed", "model: claude-fable-5\nmodel-policy: required");
  sandbox.write("../.copilot/settings.json", JSON.stringify({ subagents: { agents: { research: { model: "gpt-6-astra" } } } }));
  const main = [
    task("inherited"),
    task("named", { model: "gpt-6-astra" }),
    task("defined", { agent_type: "big" }),
    task("configured", { agent_type: "research" }),
    task("explorer", { agent_type: "explore" }),
    task("light", { agent_type: "small" }),
    task("middle", { model: "claude-sonnet-5" }),
    task("fixed", { agent_type: "fixed", model: "claude-sonnet-5" }),
  ];
  const { model } = await runCopilot(sandbox, { main, middle: [task("below")] }, { model: "claude-fable-5" });
  assert.deepEqual(modelsOf(model, "inherited", "defined", "explorer"), Array(3).fill("claude-opus-5"));
  assert.deepEqual(modelsOf(model, "named", "configured"), Array(2).fill("gpt-6.1-sol"));
  assert.deepEqual(modelsOf(model, "light", "below", "fixed"), ["claude-haiku-4.5", "claude-sonnet-5", ""]);
  assert.match(model.toolResultsOf("main").at(-1), /hx-hook: deny model\.cap/);
});

test("a client that a command starts is capped, and its prompt is not logged", async (t) => {
  const sandbox = guarded(t);
  // The client keeps its provider from the commands that it runs.
  const nested = `COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=${MODEL_URL}/v1 ${COPILOT} -p @@nested --model claude-fable-5`;
  const { model } = await runCopilot(sandbox, { main: [bash(nested, { initial_wait: 90 })] });
  assert.deepEqual(modelsOf(model, "nested"), ["claude-opus-5"]);
  assert.doesNotMatch(JSON.stringify(sandbox.log()), /@@nested/);
});

test("agents at any depth have their role, their prompt and the root's session", async (t) => {
  const policy = `briefing = "Lead well."\n[[role]]\nname = "task"\nprompt = "Work well."\n${rule("own", "deny", 'role = "task"\ncommand = "touch"')}`;
  const sandbox = guarded(t, policy);
  const scripts = { main: [task("child")], child: [bash("touch child"), task("deep", { agent_type: "task" })], deep: [bash("touch deep")] };
  const { model } = await runCopilot(sandbox, scripts);
  assert.deepEqual([sandbox.has("child"), sandbox.has("deep")], [true, false]);
  assert.equal(new Set(sandbox.log().map((record) => record.session)).size, 1);
  const told = (run, script) => ["Lead well.", "Work well."].map((text) => run.bodiesOf(script).at(-1).split(text).length - 1);
  assert.deepEqual([told(model, "main"), told(model, "deep")], [[1, 0], [0, 1]]);
  assert.deepEqual(told((await runCopilot(sandbox, { main: [] }, { args: ["--continue"] })).model, "main"), [1, 0]);
});

test("a slot is free once its agent has ended or failed, and an agent's tokens are counted", async (t) => {
  const slots = rule("my.parallel", "deny", 'starts = "*"\nbudget = { most = 1, per = "live" }');
  const sandbox = guarded(t, slots + rule("my.runaway", "deny", 'subagent = true\nbudget = { tokens = 30, per = "agent" }'));
  const { model } = await runCopilot(sandbox, {
    main: [task("parent"), task("failing"), bash("sleep 2"), task("runaway")],
    parent: [task("second")],
    failing: [{ fail: true }],
    runaway: Array(6).fill(bash("sleep 0.5")),
  });
  assert.match(model.toolResultsOf("parent")[0], /deny my\.parallel/);
  assert.doesNotMatch(model.toolResultsOf("runaway")[0], /hx-hook/);
  assert.match(model.toolResultsOf("runaway").at(-1), /deny my\.runaway/);
});

test("an agent is sent back once", async (t) => {
  const sandbox = guarded(t, rule("own", "deny", 'ends = "*"'));
  const { model } = await runCopilot(sandbox, { main: [task("child")], child: [] });
  assert.equal(model.requestCountOf("child"), 2);
  assert.match(model.textReadBy("child"), /hx-hook: deny own/);
});
