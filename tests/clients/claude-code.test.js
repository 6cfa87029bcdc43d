// The real Claude Code, guarded by a hook that `hx-hook install` registered.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";

import { runClaude } from "./drivers/claude-code.js";
import { Sandbox } from "./harness/sandbox.js";

const SECRET = "dummy-value-7f3a";
const SECRETS_REPORT = /hx-hook: deny secrets\.read \(sealed\): \S.*/;
const CAP_REPORT = /hx-hook: rewrite model\.cap\b.*opus.*/;

function guarded(t) {
  const sandbox = new Sandbox(t);
  sandbox.write(".env", `API_TOKEN=${SECRET}\n`);
  sandbox.hxHook("install", "claude-code");
  return sandbox;
}

function definition(fields, body) {
  const lines = Object.entries({ description: "For a test", ...fields }).map((pair) => pair.join(": "));
  return ["---", ...lines, "---", body, ""].join("\n");
}

const bash = (command) => ({ tool: "Bash", input: { command } });
const skill = (name) => ({ tool: "Skill", input: { skill: name } });
const agent = (script, input) => ({
  tool: "Agent",
  input: { description: "Do a task", prompt: `@@${script}`, run_in_background: false, ...input },
});

/** The model families, such as "opus", that the API was asked for by one agent. */
const familiesOf = (run, script) => run.model.modelsOf(script).map((id) => id.split("-")[1]);

function assertSecretWithheld(run, script = "main") {
  assert.doesNotMatch(run.model.textReadBy(script), new RegExp(SECRET));
  assert.match(run.model.textReadBy(script), SECRETS_REPORT);
}

/** The user and the model each got the same report line. */
function assertReportedToBoth(run, report) {
  assert.match(run.shownToUser, report);
  const [line] = report.exec(run.shownToUser);
  assert.ok(run.model.textReadBy("main").includes(line), `the model never read: ${line}`);
}

describe("tool calls", () => {
  test("a harmless command runs, and nobody hears from the hook", async (t) => {
    const sandbox = guarded(t);
    const run = await runClaude(sandbox, { main: [bash("touch ran && echo hello")] });
    assert.ok(sandbox.has("ran"));
    assert.deepEqual(run.model.toolResultsOf("main"), ["hello"]);
    assert.doesNotMatch(run.shownToUser + run.model.textReadBy("main"), /hx-hook:/);
  });

  test("a denied command does not run, and user and model read why", async (t) => {
    const sandbox = guarded(t);
    const run = await runClaude(sandbox, { main: [bash("touch ran; cat .env"), bash("touch next")] });
    assert.ok(!sandbox.has("ran"));
    assertSecretWithheld(run);
    assertReportedToBoth(run, SECRETS_REPORT);
    assert.ok(sandbox.has("next"), "the agent carries on");
  });

  test("a force push is denied", async (t) => {
    const run = await runClaude(guarded(t), { main: [bash("git push --force no-such-remote main")] });
    assertReportedToBoth(run, /hx-hook: deny git\.force-push \(sealed\): \S.*/);
    assert.deepEqual(run.refusedTools, ["Bash"]);
  });

  test("the Read tool cannot read a secret", async (t) => {
    const sandbox = guarded(t);
    const read = { tool: "Read", input: { file_path: path.join(sandbox.project, ".env") } };
    assertSecretWithheld(await runClaude(sandbox, { main: [read] }));
  });

  test("Monitor cannot read a secret", async (t) => {
    const sandbox = guarded(t);
    const input = { description: "Watch", timeout_ms: 2000, command: "touch ran; cat .env" };
    assertSecretWithheld(await runClaude(sandbox, { main: [{ tool: "Monitor", input }] }));
    assert.ok(!sandbox.has("ran"));
  });

  test("a skill's inline command runs unless it reads a secret", async (t) => {
    const sandbox = guarded(t);
    sandbox.write(".claude/skills/sum/SKILL.md", definition({}, "Sum: !`expr 40 + 2`"));
    sandbox.write(".claude/skills/peek/SKILL.md", definition({}, "Settings: !`cat .env`"));
    const run = await runClaude(sandbox, { main: [skill("sum"), skill("peek")] });
    assert.match(run.model.textReadBy("main"), /Sum: 42/);
    assertSecretWithheld(run);
  });

  test("a sub-agent is guarded too", async (t) => {
    const run = await runClaude(guarded(t), { main: [agent("child")], child: [bash("cat .env")] });
    assertSecretWithheld(run, "child");
  });
});

describe("the user's own permissions", () => {
  const manual = { permissionMode: "manual" };

  test("a call that needs permission still needs it", async (t) => {
    const sandbox = guarded(t);
    const run = await runClaude(sandbox, { main: [bash("touch ran")] }, manual);
    assert.ok(!sandbox.has("ran"));
    assert.deepEqual(run.refusedTools, ["Bash"]);
    assert.doesNotMatch(run.model.textReadBy("main"), /hx-hook:/);
  });

  test("a rewritten call still needs it", async (t) => {
    const run = await runClaude(guarded(t), { main: [bash("./absent/claude -p --model fable hi")] }, manual);
    assert.match(run.shownToUser, CAP_REPORT);
    assert.deepEqual(run.refusedTools, ["Bash"]);
  });

  test("an ask is a deny with a code in a headless run", async (t) => {
    const sandbox = guarded(t);
    const rule = ['id = "test.touch"', 'action = "ask"', 'command = "touch"', 'reason = "Ask first."'];
    sandbox.write("../.agents/policy.toml", ["version = 1", "[[rule]]", ...rule].join("\n"));
    const run = await runClaude(sandbox, { main: [bash("touch ran")] });
    assert.ok(!sandbox.has("ran"));
    assert.match(run.model.toolResultsOf("main")[0], /hx-hook: deny test\.touch.*Ask first.*\[approve: /);
  });
});

describe("the model cap", () => {
  test("a named fable dispatch runs on opus, and user and model are told", async (t) => {
    const run = await runClaude(guarded(t), { main: [agent("child", { model: "fable" })] });
    assert.deepEqual(familiesOf(run, "child"), ["opus"]);
    assertReportedToBoth(run, CAP_REPORT);
  });

  test("an inherited fable runs on opus, while the person's own choice stands", async (t) => {
    const run = await runClaude(guarded(t), { main: [agent("child")] }, { model: "fable" });
    assert.deepEqual(familiesOf(run, "child"), ["opus"]);
    assert.deepEqual(familiesOf(run, "main"), ["fable"]);
  });

  test("an agent defined as fable runs on opus", async (t) => {
    const sandbox = guarded(t);
    sandbox.write(".claude/agents/a.md", definition({ name: "deep", model: "fable" }, "Think."));
    const run = await runClaude(sandbox, { main: [agent("child", { subagent_type: "deep" })] });
    assert.deepEqual(familiesOf(run, "child"), ["opus"]);
  });

  test("a haiku agent stays haiku, whether named or defined", async (t) => {
    const sandbox = guarded(t);
    sandbox.write(".claude/agents/a.md", definition({ name: "quick", model: "haiku" }, "Hurry."));
    const main = [agent("named", { model: "haiku" }), agent("defined", { subagent_type: "quick" })];
    const run = await runClaude(sandbox, { main }, { model: "fable" });
    assert.deepEqual(familiesOf(run, "named"), ["haiku"]);
    assert.deepEqual(familiesOf(run, "defined"), ["haiku"]);
  });

  for (const model of ["opus", "fable"]) {
    test(`a workflow under ${model} runs fable agents on opus and leaves haiku alone`, async (t) => {
      const script = [
        "export const meta = {name: 'demo', description: 'For a test'}",
        "await agent('@@big', {model: 'fable'})",
        "await agent('@@small', {model: 'haiku'})",
        "return await agent('@@inheriting')",
      ].join("\n");
      const main = [{ tool: "Workflow", input: { script } }];
      const run = await runClaude(guarded(t), { main }, { model });
      assert.deepEqual(familiesOf(run, "big"), ["opus"]);
      assert.deepEqual(familiesOf(run, "small"), ["haiku"]);
      assert.deepEqual(familiesOf(run, "inheriting"), ["opus"]);
    });
  }

  test("a forking skill is stopped on fable and runs on haiku", async (t) => {
    const sandbox = guarded(t);
    for (const [name, model] of Object.entries({ big: "fable", small: "haiku" })) {
      const text = definition({ name, context: "fork", model }, `@@${name}`);
      sandbox.write(`.claude/skills/${name}/SKILL.md`, text);
    }
    const run = await runClaude(sandbox, { main: [skill("big"), skill("small")] });
    assert.deepEqual(familiesOf(run, "big"), []);
    assert.match(run.model.toolResultsOf("main")[0], /hx-hook: deny model\.cap\b.*opus/);
    assert.deepEqual(familiesOf(run, "small"), ["haiku"]);
  });
});

describe("the registration", () => {
  test("a missing binary blocks calls", async (t) => {
    const sandbox = guarded(t);
    fs.rmSync(sandbox.hookBinary);
    const run = await runClaude(sandbox, { main: [bash("touch ran")] });
    assert.ok(!sandbox.has("ran"));
    assert.match(run.model.toolResultsOf("main")[0], /hx-hook/);
  });

  test("it works beside another hook, in a file saved with a BOM and CRLF", async (t) => {
    const sandbox = new Sandbox(t);
    const theirs = { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "touch theirs" }] }] } };
    const text = JSON.stringify(theirs, null, 2).replaceAll("\n", "\r\n");
    sandbox.write("../.claude/settings.json", `\uFEFF${text}`);
    sandbox.write(".env", SECRET);
    sandbox.hxHook("install");
    assertSecretWithheld(await runClaude(sandbox, { main: [bash("cat .env")] }));
    assert.ok(sandbox.has("theirs"));
  });

  test("after uninstall nothing is stopped or capped", async (t) => {
    const sandbox = guarded(t);
    sandbox.hxHook("uninstall");
    const main = [bash("cat .env"), agent("child", { model: "fable" })];
    const run = await runClaude(sandbox, { main });
    assert.equal(run.model.toolResultsOf("main")[0], `API_TOKEN=${SECRET}`);
    assert.deepEqual(familiesOf(run, "child"), ["fable"]);
  });
});
