// What the real clients send to the model of briefings, roles' prompts and the documents in ~/.agents.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";

import { runClaude } from "./drivers/claude-code.js";
import { configureCodex, runCodex, trustHooks } from "./drivers/codex.js";
import { runCopilot } from "./drivers/copilot.js";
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

const PROJECT_ROLE = '[[role]]\nname = "pilot"\nmodel = "tier:standard"\nstarts = []\n';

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

  test("a role that is woken has its prompt once", async (t) => {
    const wake = ([result]) => ({ tool: "SendMessage", input: { to: /agentId: (\w+)/.exec(result)[1], message: "Once more", summary: "More" } });
    const sandbox = briefed(t, "claude-code");
    sandbox.write("../.agents/policy.toml", POLICY.replace("Explore", "general-purpose"));
    const run = await runClaude(sandbox, { main: [dispatch("general-purpose", "child"), wake] });
    assert.deepEqual(counts(run, "child", [PROMPT, "Once more"]), [1, 1]);
  });

  test("a briefing that is too long to be shown says to read its file", async (t) => {
    const sandbox = briefed(t, "claude-code");
    sandbox.write("../.agents/policy.toml", `briefing = "${"Many words. ".repeat(1000)}"`);
    const run = await runClaude(sandbox, { main: [] });
    assert.deepEqual(counts(run, "main", ["Full output saved to", "Read the whole saved file"]), [1, 1]);
  });

  test("starts a built-in role on its tier, and a project's synced role with its limits", async (t) => {
    const sandbox = briefed(t, "claude-code");
    sandbox.write("../.agents/policy.toml", `${POLICY}model = "tier:light"`);
    sandbox.write(".agents/policy.toml", PROJECT_ROLE);
    sandbox.trust();
    sandbox.hxHook("sync", "--project");
    const run = await runClaude(sandbox, { main: [dispatch("Explore", "built-in"), dispatch("pilot", "pilot")] });
    assert.match(run.model.modelsOf("built-in").join(), /^claude-haiku[^,]*$/);
    assert.match(run.model.modelsOf("pilot").join(), /^claude-sonnet[^,]*$/);
    assert.deepEqual(counts(run, "pilot", ["You may start no agents."]), [1]);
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

    test("starts a role on its tier, and on the side of a pair, built in or from the project", async (t) => {
      const sandbox = briefed(t, "opencode");
      const routing = { usual: { lead: { provider: "anthropic", tier: "high" }, work: { provider: "openai", tier: "light" } } };
      sandbox.write("../.agents/model-tiers.json", JSON.stringify({ routing }));
      sandbox.write("../.agents/policy.toml", `${POLICY}model = "tier:light"\n[[role]]\nname = "general"\nmodel = "routing:work"`);
      sandbox.write(".agents/policy.toml", PROJECT_ROLE.replace("standard", "high"));
      sandbox.trust();
      // Otherwise 1.x tries to install its plugin types in this folder too.
      const onceConfigured = (config) => {
        for (const name of ["package-lock.json", "node_modules"]) {
          fs.cpSync(path.join(path.dirname(config), name), path.join(sandbox.project, ".opencode", name), { recursive: true });
        }
        sandbox.hxHook("sync", "--project");
      };
      const roles = ["explore", "general", "pilot"];
      const main = roles.map((role) => version.dispatch(role, role));
      const { model } = await runOpenCode(version, sandbox, { main }, { model: "claude-fable-5", onceConfigured });
      assert.deepEqual(roles.map((role) => model.modelsOf(role).join().replace("#medium", "")), ["claude-haiku-5", "gpt-5-mini", "claude-opus-5"]);
    });
  });
}

test("Codex briefs the top-level agent and a role once, also after a resume, and starts the role on its tier", async (t) => {
  const sandbox = briefed(t, "codex", configureCodex);
  sandbox.write("../.agents/policy.toml", `${POLICY}model = "tier:light"`);
  await trustHooks(sandbox);
  const input = { task_name: "scan", message: "@@child", agent_type: "explorer", fork_turns: "none" };
  const main = [{ tool: "collaboration.spawn_agent", input }, { tool: "collaboration.wait_agent", input: { timeout_ms: 10_000 } }];
  const run = await runCodex(sandbox, { main }, { model: "gpt-6.2-sol" });
  assert.deepEqual([counts(run, "main"), counts(run, "child")], [[1, 0], [0, 1]]);
  assert.deepEqual(run.model.modelsOf("child"), ["gpt-6-luna"]);
  const resumed = await runCodex(sandbox, { main }, { model: "gpt-6.2-sol", args: ["resume", "--last", "Go on"] });
  assert.deepEqual(counts(resumed, "main"), [1, 0]);
});

test("Gemini CLI briefs the top-level agent once, also after a resume", async (t) => {
  const sandbox = briefed(t, "gemini", configureGemini);
  assert.deepEqual(counts(await runGemini(sandbox, { main: [] }), "main"), [1, 0]);
  assert.deepEqual(counts(await runGemini(sandbox, { main: [] }, { args: ["--resume", "latest"] }), "main"), [1, 0]);
});

describe("the documents in ~/.agents", () => {
  const SHARED = ["Answer in haiku.", "Slice the work.", "Long jobs of edits.", "House style: `~/.agents/style.md`", "AGENTS.md:1 is void"];
  const [PASEO, UNLISTED] = ["Start agents by profile.", "No tabs anywhere."];

  function prepare(sandbox) {
    const seat = { provider: "anthropic", tier: "high" };
    sandbox.write("../.agents/core.md", `## Safety [봉인(Sealed)]\n${SHARED[0]}\n@delegation.md\n`);
    sandbox.write("../.agents/delegation.md", SHARED[1]);
    sandbox.write("../.agents/model-tiers.json", JSON.stringify({ routing: { usual: { lead: seat, work: seat, notes: SHARED[2] } } }));
    sandbox.write("../.agents/style.md", `# House style\n${UNLISTED}`);
    sandbox.write("../.agents/orchestrators/paseo.md", PASEO);
    sandbox.hxHook("sync");
    sandbox.write("AGENTS.md", "override: core.md § Safety — we are careful\n");
  }

  const scripts = { main: [] };
  const clients = [
    ["Claude Code", "claude-code", undefined, (sandbox) => runClaude(sandbox, scripts)],
    ...[V2, V1].map((version) => [version.name, "opencode", undefined, (sandbox) => runOpenCode(version, sandbox, scripts)]),
    ["Codex", "codex", configureCodex, (sandbox) => runCodex(sandbox, scripts)],
    ["Gemini CLI", "gemini", configureGemini, (sandbox) => runGemini(sandbox, scripts)],
    ["Copilot CLI", "copilot", undefined, (sandbox) => runCopilot(sandbox, scripts)],
  ];
  for (const [name, host, configure, run] of clients) {
    test(`${name} sends each once, and Paseo's only under Paseo`, async (t) => {
      const sandbox = briefed(t, host, configure);
      if (host === "codex") await trustHooks(sandbox);
      prepare(sandbox);
      const sent = async () => counts(await run(sandbox), "main", [...SHARED, UNLISTED, PASEO]);
      assert.deepEqual(await sent(), [1, 1, 1, 1, 1, 0, 0]);
      sandbox.env.PASEO_AGENT_ID = "an-agent";
      assert.deepEqual(await sent(), [1, 1, 1, 1, 1, 0, 1]);
    });
  }
});
