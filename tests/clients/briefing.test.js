// What the real clients send to the model of a policy's briefing and of its roles' prompts.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { runClaude } from "./drivers/claude-code.js";
import { configureCodex, runCodex, trustHooks } from "./drivers/codex.js";
import { configureGemini, runGemini } from "./drivers/gemini.js";
import { runOpenCode, V1, V2 } from "./drivers/opencode.js";
import { Sandbox } from "./harness/sandbox.js";

const [BRIEFING, PROMPT] = ["Chart the reef in maps/**, logs/**.", "Sound the channel first."];
const POLICY = `
briefing = """
A "harbour" protocol.
Chart the reef in {list:charts}.
"""
lists.charts = ["maps/**", "logs/**"]

[[role]]
name = "scout"
also = ["Explore", "explorer"]
prompt = "${PROMPT}"
`;

function briefed(t, host, prepare) {
  const sandbox = new Sandbox(t);
  sandbox.write("../.agents/policy.toml", POLICY);
  prepare?.(sandbox);
  sandbox.hxHook("install", host);
  return sandbox;
}

/** How often the agent's last request holds each text. */
function counts({ model }, script, texts = [BRIEFING, PROMPT]) {
  const body = model.bodiesOf(script).at(-1);
  assert.ok(body, `${script} made no request`);
  return texts.map((text) => body.split(text).length - 1);
}

describe("Claude Code", () => {
  const dispatch = (subagent_type, script) => ({
    tool: "Agent",
    input: { subagent_type, description: "Look", prompt: `@@${script}`, run_in_background: false },
  });

  test("briefs the top-level agent and each role once, synced or built in", async (t) => {
    const sandbox = briefed(t, "claude-code");
    sandbox.hxHook("sync");
    const main = [dispatch("scout", "synced"), dispatch("Explore", "built-in"), dispatch("general-purpose", "other")];
    const run = await runClaude(sandbox, { main });
    const told = ["main", "synced", "built-in", "other"].map((script) => counts(run, script));
    assert.deepEqual(told, [[1, 0], [0, 1], [0, 1], [0, 0]]);
  });

  test("has the briefing once after a resume, and after a compaction", async (t) => {
    const sandbox = briefed(t, "claude-code");
    const args = ["--continue"];
    await runClaude(sandbox, { main: [] });
    assert.deepEqual(counts(await runClaude(sandbox, { main: [] }, { args }), "main"), [1, 0]);
    await runClaude(sandbox, { main: [] }, { args, prompt: "/compact" });
    const run = await runClaude(sandbox, { main: [] }, { args });
    assert.deepEqual(counts(run, "main", [BRIEFING, "continued from a previous conversation"]), [1, 1]);
  });
});

for (const version of [V2, V1]) {
  describe(version.name, () => {
    test("briefs the top-level agent and each role once, also after a resume", async (t) => {
      const sandbox = briefed(t, "opencode");
      const main = ["scout", "explore", "general"].map((role) => version.dispatch(role, role));
      const run = await runOpenCode(version, sandbox, { main }, { onceConfigured: () => sandbox.hxHook("sync") });
      const told = ["main", "scout", "explore", "general"].map((script) => counts(run, script));
      assert.deepEqual(told, [[1, 0], [0, 1], [0, 1], [0, 0]]);
      const resumed = await runOpenCode(version, sandbox, { main }, { args: ["--continue", "Go on"] });
      assert.deepEqual(counts(resumed, "main"), [1, 0]);
    });
  });
}

test("Codex briefs the top-level agent and a role once, also after a resume", async (t) => {
  const sandbox = briefed(t, "codex", configureCodex);
  await trustHooks(sandbox);
  const input = { task_name: "scan", message: "@@child", agent_type: "explorer", fork_turns: "none" };
  const main = [{ tool: "collaboration.spawn_agent", input }, { tool: "collaboration.wait_agent", input: { timeout_ms: 10_000 } }];
  const run = await runCodex(sandbox, { main }, { model: "gpt-6.2-sol" });
  assert.deepEqual([counts(run, "main"), counts(run, "child")], [[1, 0], [0, 1]]);
  const resumed = await runCodex(sandbox, { main }, { model: "gpt-6.2-sol", args: ["resume", "--last", "Go on"] });
  assert.deepEqual(counts(resumed, "main"), [1, 0]);
});

test("Gemini CLI briefs the top-level agent once, also after a resume", async (t) => {
  const sandbox = briefed(t, "gemini", configureGemini);
  assert.deepEqual(counts(await runGemini(sandbox, { main: [] }), "main"), [1, 0]);
  assert.deepEqual(counts(await runGemini(sandbox, { main: [] }, { args: ["--resume", "latest"] }), "main"), [1, 0]);
});
