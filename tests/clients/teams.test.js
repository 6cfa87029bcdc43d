// The shipped presets, on real clients.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";

import { runClaude } from "./drivers/claude-code.js";
import { configureCodex, runCodex, trustHooks } from "./drivers/codex.js";
import { V1, V2, runOpenCode } from "./drivers/opencode.js";
import { Sandbox } from "./harness/sandbox.js";

const CODE = "export const version = 1;\n";
const CONFIRMED = "Status: confirmed\n- [review] Step 1\n- [ ] Step 2\n";

function withPreset(t, host, preset, file = "../.agents/policy.toml") {
  const sandbox = new Sandbox(t);
  sandbox.write(file, `include = ["preset:${preset}"]\n`);
  sandbox.write("src/app.js", CODE);
  sandbox.hxHook("install", host);
  return sandbox;
}

const textOf = (sandbox, file) => fs.readFileSync(path.join(sandbox.project, file), "utf8");

/** The rule that stopped each of an agent's calls, or "ran". */
const outcomesOf = (run, script) =>
  run.model.toolResultsOf(script).map((result) => /hx-hook: (?:deny|ask) ([\w.-]+)/.exec(result)?.[1] ?? "ran");

describe("specialist-team on OpenCode 2.x", () => {
  const { shell, file, dispatch } = V2;
  const agents = { critic: {}, engineer: {}, design: {} };
  // The client's own limit is higher, so that only the hook can stop a dispatch.
  const run = (sandbox, scripts, options) => runOpenCode(V2, sandbox, scripts, { agents, depth: 9, ...options });
  const edit = (from, to) => file("edit", "src/app.js", { oldString: from, newString: to });

  test("a critic reads but cannot edit, and an engineer can", async (t) => {
    const sandbox = withPreset(t, "opencode", "specialist-team");
    const read = file("read", "src/app.js");
    const result = await run(sandbox, {
      main: [dispatch("critic", "critic"), dispatch("engineer", "engineer")],
      critic: [read, edit("1", "666"), shell("touch by-critic")],
      engineer: [read, edit("1", "2")],
    });
    assert.deepEqual(outcomesOf(result, "critic"), ["ran", "role.critic.writes", "role.critic.commands"]);
    assert.match(result.model.toolResultsOf("critic")[1], /Hand the change to one of: .*engineer/);
    assert.deepEqual([textOf(sandbox, "src/app.js"), sandbox.has("by-critic")], [CODE.replace("1", "2"), false]);
    assert.deepEqual(result.model.modelsOf("engineer"), ["claude-opus-5#high"], "the role's effort is filled in");
  });

  test("plan cannot start an engineer, but can start a critic", async (t) => {
    const sandbox = withPreset(t, "opencode", "specialist-team");
    const main = [dispatch("engineer", "engineer"), dispatch("critic", "critic")];
    const result = await run(sandbox, { main }, { args: ["--agent", "plan", "@@main"] });
    assert.deepEqual(outcomesOf(result, "main"), ["role.plan.starts", "ran"]);
    assert.deepEqual([result.model.modelsOf("engineer").length, result.model.modelsOf("critic").length], [0, 1]);
  });

  test("the third level starts no fourth", async (t) => {
    const result = await run(withPreset(t, "opencode", "specialist-team"), {
      main: [dispatch("engineer", "first")],
      first: [dispatch("design", "second")],
      second: [dispatch("engineer", "third")],
      third: [dispatch("design", "fourth")],
    });
    assert.match(result.model.toolResultsOf("third")[0], /deny team\.depth.*Do the work yourself, or hand it back/);
    assert.deepEqual(result.model.modelsOf("fourth"), []);
  });

  test("a file is free again once its owner has ended, under a project's policy too", async (t) => {
    const sandbox = withPreset(t, "opencode", "specialist-team", ".agents/policy.toml");
    const result = await run(sandbox, {
      main: [dispatch("engineer", "engineer"), dispatch("design", "design")],
      engineer: [shell(`echo one >> log.txt && '${sandbox.hookBinary}' scopes`)],
      design: [shell("echo two >> log.txt")],
    });
    assert.match(result.model.toolResultsOf("engineer")[0], /engineer ses_.*log\.txt/);
    assert.equal(textOf(sandbox, "log.txt"), "one\ntwo\n");
  });
});

for (const version of [V2, V1]) {
  test(`orchestrated-plan on ${version.name}: a reviewer's verdict lets a step be ticked`, async (t) => {
    const sandbox = withPreset(t, "opencode", "orchestrated-plan");
    sandbox.write("PLAN.md", CONFIRMED);
    const tick = version.file("edit", "PLAN.md", { oldString: "[review] Step 1", newString: "[x] Step 1" });
    const main = [version.file("read", "PLAN.md"), tick, version.dispatch("code-reviewer", "review"), tick];
    const scripts = { main, review: [{ say: "Verdict: pass" }] };
    const result = await runOpenCode(version, sandbox, scripts, { agents: { "code-reviewer": {} } });
    assert.deepEqual(outcomesOf(result, "main"), ["ran", "plan.review-before-tick", "ran", "ran"]);
    assert.match(textOf(sandbox, "PLAN.md"), /\[x\] Step 1/);
  });
}

describe("Claude Code", () => {
  function withRoles(t, preset, roles) {
    const sandbox = withPreset(t, "claude-code", preset);
    for (const role of roles) {
      sandbox.write(`../.claude/agents/${role}.md`, `---\nname: ${role}\ndescription: For a test\n---\nWork.\n`);
    }
    const file = (tool, name, rest) => ({ tool, input: { file_path: path.join(sandbox.project, name), ...rest } });
    return {
      sandbox,
      read: (name) => file("Read", name),
      write: (name, content) => file("Write", name, { content }),
      edit: (name, old_string, new_string) => file("Edit", name, { old_string, new_string }),
    };
  }
  const bash = (command) => ({ tool: "Bash", input: { command } });
  const waitFor = (file) => bash(`for i in $(seq 300); do test -e ${file} && break; sleep 0.2; done`);
  const agent = (subagent_type, script, scope, run_in_background = false) => {
    const prompt = `@@${script}${scope ? `\nwrite_set: ${scope}` : ""}`;
    return { tool: "Agent", input: { description: "Do a task", subagent_type, prompt, run_in_background } };
  };

  test("a read-only role runs `sed -n`, but not `sed -i`", async (t) => {
    const { sandbox } = withRoles(t, "orchestrated-plan", ["explorer"]);
    const explorer = [bash("sed -n 1p src/app.js"), bash("sed -i s/1/2/ src/app.js")];
    const run = await runClaude(sandbox, { main: [agent("explorer", "explorer")], explorer });
    assert.deepEqual(outcomesOf(run, "explorer"), ["ran", "role.explorer.writes"]);
    assert.equal(textOf(sandbox, "src/app.js"), CODE);
  });

  test("of two overlapping scopes the second is refused, and a separate one runs beside the first", async (t) => {
    const { sandbox, write } = withRoles(t, "orchestrated-plan", ["writer", "ui"]);
    sandbox.write("PLAN.md", CONFIRMED);
    const run = await runClaude(sandbox, {
      main: [
        agent("writer", "api", "src/api/", true),
        agent("ui", "overlapping", "src/"),
        agent("ui", "beside", "src/ui/"),
        waitFor("src/api/user.js"),
      ],
      api: [waitFor("src/ui/form.js"), write("src/api/user.js", "by api")],
      beside: [write("src/api/user.js", "by ui"), write("src/ui/form.js", "by ui")],
    });
    assert.match(run.model.toolResultsOf("main")[1], /deny plan\.write-scopes.*src\/api is held by writer/);
    assert.deepEqual(run.model.modelsOf("overlapping"), []);
    assert.deepEqual(outcomesOf(run, "beside"), ["plan.write-scopes", "ran"]);
    assert.equal(textOf(sandbox, "src/api/user.js"), "by api");
  });

  test("implementation waits until its evidence exists", async (t) => {
    const { sandbox, read, write, edit } = withRoles(t, "test-first", ["implementation", "test-execution"]);
    const record = (kind, status) => `- kind: test.unit.${kind}\n  status: ${status}\n`;
    const evidence = ".harness/runs/1/evidence.yaml";
    sandbox.write(evidence, record("result", "failed"));
    const run = await runClaude(sandbox, {
      main: [agent("implementation", "early"), agent("test-execution", "tests"), agent("implementation", "late")],
      early: [read("src/app.js"), edit("src/app.js", "1", "666")],
      tests: [read(evidence), write(evidence, record("result", "failed") + record("red-proof", "passed"))],
      late: [read("src/app.js"), edit("src/app.js", "1", "2")],
    });
    assert.match(run.model.toolResultsOf("early")[1], /deny test-first\.red-unit-test.*test\.unit\.red-proof/);
    assert.equal(textOf(sandbox, "src/app.js"), CODE.replace("1", "2"));
  });

  test("a plan is written, confirmed, carried out, reviewed and ticked", async (t) => {
    const { sandbox, read, write, edit } = withRoles(t, "orchestrated-plan", ["writer", "code-reviewer"]);
    const writer = agent("writer", "writer", "src/");
    const draft = write("PLAN.md", CONFIRMED.replace("confirmed", "draft"));
    const confirm = edit("PLAN.md", "draft", "confirmed");
    // With nobody to answer, an ask stops its call.
    const planning = await runClaude(sandbox, { main: [read("src/app.js"), draft, writer, confirm] });
    assert.deepEqual(outcomesOf(planning, "main"), ["role.main.reads", "ran", "plan.confirm-first", "plan.user-confirms"]);

    sandbox.write("PLAN.md", CONFIRMED);
    const tick = edit("PLAN.md", "[review] Step 1", "[x] Step 1");
    const [failing, passing] = ["failing", "passing"].map((script) => agent("code-reviewer", script));
    const steps = [
      [read("PLAN.md"), "ran"],
      [agent("writer", "writer"), "plan.declare-scope"],
      [writer, "ran"],
      [tick, "plan.review-before-tick"],
      [failing, "ran"],
      [tick, "plan.review-before-tick"],
      [agent("writer", "repair", "src/"), "ran"],
      [passing, "ran"],
      [tick, "ran"],
      [agent("writer", "next", "src/"), "plan.next-step"],
    ];
    const run = await runClaude(sandbox, {
      main: steps.map(([call]) => call),
      writer: [write("src/login.js", "1"), write("README.md", "1"), bash("git add src")],
      repair: [bash("echo 2 > src/login.js")],
      failing: [bash("git status"), { say: "It is wrong.\nVerdict: fail" }],
      passing: [bash("git status"), { say: "It is right.\n**Verdict:** pass" }],
    });
    assert.deepEqual(outcomesOf(run, "main"), steps.map(([, outcome]) => outcome));
    assert.deepEqual(outcomesOf(run, "writer"), ["ran", "plan.write-scopes", "plan.coders-leave-git-alone"]);
    assert.deepEqual([textOf(sandbox, "PLAN.md"), textOf(sandbox, "src/login.js")], [CONFIRMED.replace("[review]", "[x]"), "2\n"]);
  });
});

test("on Codex, a sub-agent is held to its scope, which ends with it", async (t) => {
  const sandbox = withPreset(t, "codex", "orchestrated-plan");
  sandbox.write("PLAN.md", CONFIRMED);
  sandbox.write("../.codex/agents/writer.toml", 'name = "writer"\ndescription = "d"\ndeveloper_instructions = "d"\n');
  configureCodex(sandbox);
  await trustHooks(sandbox);
  const input = { task_name: "step", agent_type: "writer", fork_turns: "none", message: "@@writer\nwrite_set: src/" };
  const main = [
    { tool: "collaboration.spawn_agent", input },
    { tool: "collaboration.wait_agent", input: { timeout_ms: 30_000 } },
  ];
  const writer = ["touch outside", "touch src/inside"].map((cmd) => ({ tool: "exec_command", input: { cmd } }));
  await runCodex(sandbox, { main, writer }, { model: "gpt-6.2-sol" });
  assert.deepEqual([sandbox.has("outside"), sandbox.has("src/inside")], [false, true]);
  assert.match(sandbox.hxHook("scopes"), /no agent holds anything/);
});

test("on Codex, a sub-agent is sent back once", async (t) => {
  const sandbox = withPreset(t, "codex", "layered-harness");
  configureCodex(sandbox);
  await trustHooks(sandbox);
  const input = { task_name: "step", agent_type: "worker", fork_turns: "none", message: "@@worker\nwrite_set: src/" };
  const main = [
    { tool: "collaboration.spawn_agent", input },
    { tool: "collaboration.wait_agent", input: { timeout_ms: 30_000 } },
  ];
  const { model } = await runCodex(sandbox, { main }, { model: "gpt-6.2-sol" });
  assert.deepEqual(model.bodiesOf("worker").map((body) => body.includes("lacks one of its three parts")), [false, true]);
});
