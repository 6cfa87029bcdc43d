// Budgets, on real clients. The mock model charges 11 tokens for each response.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { converseWithClaude, runClaude, until } from "./drivers/claude-code.js";
import { configureCodex, runCodex, trustHooks } from "./drivers/codex.js";
import { V1, V2, runOpenCode } from "./drivers/opencode.js";
import { Sandbox } from "./harness/sandbox.js";

const rule = (id, conditions, budget) => `[[rule]]\nid = "${id}"\naction = "deny"\n${conditions}\nbudget = ${budget}\nreason = "Enough."\n`;
const atOnce = (most) => rule("my.parallel", 'starts = "*"', `{ most = ${most}, per = "live" }`);
const SCOPES = '[[rule]]\nid = "my.scopes"\naction = "deny"\nowns = "declared-scope"\nreason = "Taken."\n';
const RUNAWAY = rule("my.runaway", "subagent = true", '{ tokens = 30, per = "agent" }');

function withPolicy(t, host, policy) {
  const sandbox = new Sandbox(t);
  sandbox.write("../.agents/policy.toml", policy);
  sandbox.hxHook("install", host);
  return sandbox;
}

const waitUntil = (condition) => `for i in $(seq 300); do ${condition} && break; sleep 0.2; done`;
const denials = (run, script) => run.model.toolResultsOf(script).filter((result) => result.includes("hx-hook: deny"));

const summaryOf = (sandbox) => JSON.parse(sandbox.hxHook("log", "--summary", "--json"));

const CLAUDE = {
  name: "Claude Code",
  host: "claude-code",
  shell: (command) => ({ tool: "Bash", input: { command } }),
  start: (script, run_in_background = false) => ({
    tool: "Agent",
    input: { description: "Do a task", subagent_type: "general-purpose", prompt: `@@${script}`, run_in_background },
  }),
  run: runClaude,
};
const openCode = (version) => ({
  name: version.name,
  host: "opencode",
  shell: version.shell,
  start: (script, background) => version.dispatch("helper", script, undefined, { background }),
  run: (sandbox, scripts) => runOpenCode(version, sandbox, scripts, { agents: { helper: {} } }),
});
const [NEW, OLD] = [V2, V1].map(openCode);

for (const { name, host, shell, start, run } of [CLAUDE, NEW, OLD]) {
  describe(name, () => {
    test("of six agents at once one is refused, and starts once a slot is free", async (t) => {
      const sandbox = withPolicy(t, host, atOnce(5));
      const names = ["a", "b", "c", "d", "e", "f"];
      const refused = `'${sandbox.hookBinary}' log | grep -q my.parallel`;
      const scripts = Object.fromEntries(names.map((script) => [script, [shell(waitUntil(refused))]]));
      const result = await run(sandbox, { ...scripts, main: [names.map((script) => start(script)), start("later")] });
      assert.equal(names.filter((script) => result.model.requestCountOf(script) > 0).length, 5);
      assert.equal(denials(result, "main").length, 1);
      assert.match(denials(result, "main")[0], /deny my\.parallel.*5 of 5 agents are live/);
      assert.equal(result.model.requestCountOf("later"), 1);
    });

    test("a child that fails, or never starts, frees its slot and its scope", async (t) => {
      const sandbox = withPolicy(t, host, atOnce(1) + SCOPES);
      const scoped = (script) => start(`${script}\nwrite_set: src/`);
      const unknown = JSON.parse(JSON.stringify(scoped("unknown")).replace(/general-purpose|helper/, "nobody"));
      const result = await run(sandbox, {
        main: [scoped("early"), scoped("late"), unknown, scoped("last")],
        early: [{ fail: true }],
        late: [shell("true"), { fail: true }],
      });
      assert.deepEqual(denials(result, "main"), []);
      assert.deepEqual(["early", "late", "unknown", "last"].map((script) => result.model.requestCountOf(script) > 0), [true, true, false, true]);
    });

    test("the summary has each child's tokens once, under its model", async (t) => {
      const sandbox = withPolicy(t, host, "");
      const { model } = await run(sandbox, { main: [start("short"), start("long")], long: [shell("true"), shell("true")] });
      assert.deepEqual([model.requestCountOf("short"), model.requestCountOf("long")], [1, 3]);
      const { calls, tokens } = summaryOf(sandbox);
      assert.deepEqual([calls, Object.values(tokens)], [4, [44]]);
      assert.ok(Object.keys(tokens)[0].endsWith(model.modelsOf("long")[0].split("#")[0]), Object.keys(tokens)[0]);
    });

    test("a runaway child is told to hand back, is then ended, and its parent is told why", async (t) => {
      const sandbox = withPolicy(t, host, RUNAWAY + atOnce(1));
      // Claude Code writes its transcript a moment late, and no real model answers at once.
      const runaway = Array.from({ length: 30 }, (_, step) => () => setTimeout(300, shell(`touch step-${step}`)));
      const result = await run(sandbox, { main: [start("runaway"), start("next")], runaway });
      assert.match(denials(result, "runaway")[0], /deny my\.runaway.*\d+ of 30 tokens.*hand back what you have/);
      assert.deepEqual([sandbox.has("step-1"), sandbox.has("step-5")], [true, false]);
      assert.ok(result.model.requestCountOf("runaway") < 10, `it made ${result.model.requestCountOf("runaway")} requests`);
      assert.match(result.model.bodies.at(-1), /was ended by my\.runaway, as it carried on past its token budget/);
      assert.equal(result.model.requestCountOf("next"), 1);
      assert.ok(Object.values(summaryOf(sandbox).tokens)[0] >= 30 + 11, "an ended child's tokens are logged too");
    });
  });
}

for (const { name, host, shell, start, run } of [CLAUDE, NEW]) {
  test(`on ${name}, a child in the background holds its slot until it fails`, async (t) => {
    const sandbox = withPolicy(t, host, atOnce(1));
    const freed = `grep -q '"stage":"freed"' ../.local/state/hx-hook/team/budgets/*.json`;
    const result = await run(sandbox, {
      main: [start("first", true), start("refused"), shell(`touch go; ${waitUntil(freed)}`), start("last")],
      first: [shell(waitUntil("test -e go")), { fail: true }],
    });
    assert.deepEqual(["refused", "last"].map((script) => result.model.requestCountOf(script)), [0, 1]);
  });
}

test("on Claude Code, a background child keeps its slot past its parent's turn, and the parent hears why it was ended", async (t) => {
  const sandbox = withPolicy(t, "claude-code", RUNAWAY + atOnce(1));
  const { shell, start } = CLAUDE;
  const copy = "sleep 3; cat ../.local/state/hx-hook/team/budgets/*.json";
  const runaway = [shell(copy), ...Array(30).fill(shell("true"))];
  const result = await runClaude(sandbox, { main: [start("runaway", true)], runaway });
  assert.match(result.model.toolResultsOf("runaway")[0], /"stage":"detached"/);
  assert.match(result.model.bodies.at(-1), /was ended by my\.runaway/);
});

describe("in Claude Code's terminal, a declined dispatch frees its slot and its scope", { concurrency: true }, () => {
  const ASKS = '[[rule]]\nid = "my.ask"\naction = "ask"\nsays = "@@declined"\nreason = "Sure?"\n';
  for (const [way, keys] of [
    ["after Escape", ["\x1b", "Go on", "\r"]],
    ["after a no with a comment", ["\x1b[B", "\t", "Not now", "\r"]],
  ]) {
    test(way, async (t) => {
      const sandbox = withPolicy(t, "claude-code", atOnce(1) + SCOPES + ASKS);
      const [declined, next] = ["declined", "next"].map((script) => CLAUDE.start(`${script}\nwrite_set: src/`));
      // The client writes its transcript a moment late, and no real model answers at once.
      const main = [declined, () => setTimeout(1000, next)];
      const verdicts = () => (sandbox.has("../.local/state/hx-hook/log") ? sandbox.log() : []).filter((line) => !line.answered).map((line) => line.verdict);
      await converseWithClaude(sandbox, { main }, async (_, press) => {
        await until(() => verdicts().length === 1);
        for (const key of keys) await setTimeout(3000).then(() => press(key));
        await until(() => verdicts().length > 1);
      });
      assert.deepEqual(verdicts().slice(0, 2), ["ask", "allow"]);
    });
  }
});

describe("Codex", () => {
  async function run(t, policy, scripts) {
    const sandbox = withPolicy(t, "codex", policy);
    configureCodex(sandbox);
    await trustHooks(sandbox);
    return [sandbox, await runCodex(sandbox, scripts, { model: "gpt-6.2-sol" })];
  }
  const start = (script) => ({ tool: "collaboration.spawn_agent", input: { task_name: script, fork_turns: "none", message: `@@${script}` } });
  const wait = { tool: "collaboration.wait_agent", input: { timeout_ms: 30_000 } };
  const shell = (cmd) => ({ tool: "exec_command", input: { cmd } });

  test("a child over its tokens has its calls refused", async (t) => {
    const runaway = Array.from({ length: 7 }, (_, step) => shell(`touch step-${step}`));
    const [sandbox, result] = await run(t, RUNAWAY, { main: [start("runaway"), wait], runaway });
    assert.deepEqual([sandbox.has("step-1"), sandbox.has("step-5")], [true, false]);
    assert.match(denials(result, "runaway")[0], /33 of 30 tokens.*hand back what you have/);
    assert.deepEqual(summaryOf(sandbox).tokens, { "gpt-6.2-sol": 11 * result.model.requestCountOf("runaway") });
  });

  test("a child holds its slot until it fails", async (t) => {
    const [, result] = await run(t, atOnce(1), {
      main: [start("first"), start("refused"), shell("touch go"), wait, start("last"), wait],
      first: [shell(waitUntil("test -e go")), { fail: true }],
    });
    assert.deepEqual(["refused", "last"].map((script) => result.model.requestCountOf(script)), [0, 1]);
  });
});
