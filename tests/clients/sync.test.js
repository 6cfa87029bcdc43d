// What the real clients make of the files that `hx-hook sync` writes.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";

import { runClaude } from "./drivers/claude-code.js";
import { configureCodex, runCodex } from "./drivers/codex.js";
import { runOpenCode, V1, V2 } from "./drivers/opencode.js";
import { Sandbox } from "./harness/sandbox.js";

const CORE = "Always answer in haiku form.";
const SKILL = "lighthouse-lamp";
const ROLE = '[[role]]\nname = "scout"\nmodel = "mock/claude-opus-5"\neffort = "low"\n';

function withSources(t, policy = "") {
  const sandbox = new Sandbox(t);
  sandbox.write("../.agents/core.md", CORE);
  sandbox.write("../.agents/adapters/claude-code.md", "Only for Claude Code.");
  sandbox.write(`../.agents/skills/${SKILL}/SKILL.md`, `---\nname: ${SKILL}\ndescription: Checks it\n---\nLook.\n`);
  sandbox.write("../.agents/policy.toml", policy);
  return sandbox;
}

function assertSourcesSent({ model }, { withAdapter }) {
  const text = model.textReadBy("main");
  assert.ok(text.includes(CORE), "core.md was not sent");
  assert.ok(text.includes(SKILL), "the skill was not offered");
  assert.equal(text.includes("Only for Claude Code."), withAdapter);
}

describe("Claude Code", () => {
  function synced(t, policy, ...options) {
    const sandbox = withSources(t, policy);
    sandbox.write("../.claude/settings.json", "{}");
    sandbox.hxHook("sync", ...options);
    return sandbox;
  }

  test("sends core.md and its adapter, and offers a linked skill", async (t) => {
    assertSourcesSent(await runClaude(synced(t), { main: [] }), { withAdapter: true });
  });

  test("starts a role on its model", async (t) => {
    const input = { subagent_type: "scout", description: "Look", prompt: "@@child", run_in_background: false };
    const { model } = await runClaude(synced(t, ROLE), { main: [{ tool: "Agent", input }] }, { model: "sonnet" });
    assert.match(model.modelsOf("child").join(), /^claude-opus-5[^,]*$/);
  });

  test("enforces projected rules with no hook installed", async (t) => {
    const rule = '[[rule]]\nid = "own"\naction = "deny"\nany = [{ writes = "~/notes/**" }, { skill = "lighthouse-lamp" }]';
    const sandbox = synced(t, rule, "--permissions");
    const write = (file) => ({ tool: "Write", input: { file_path: `${sandbox.home}/${file}`, content: "x" } });
    const run = await runClaude(sandbox, { main: [{ tool: "Skill", input: { skill: SKILL } }, write("notes/a"), write("b")] });
    assert.deepEqual([sandbox.has("../notes/a"), sandbox.has("../b")], [false, true]);
    assert.match(run.model.toolResultsOf("main")[0], /blocked|denied/);
  });
});

for (const version of [V2, V1]) {
  describe(version.name, () => {
    function run(sandbox, scripts, options) {
      const onceConfigured = (file) => {
        const config = JSON.parse(fs.readFileSync(file, "utf8"));
        fs.writeFileSync(file, JSON.stringify({ ...config, subagent_depth: undefined, experimental: undefined }));
        sandbox.hxHook("sync");
      };
      return runOpenCode(version, sandbox, scripts, { ...options, onceConfigured });
    }

    test("sends core.md, offers the skill, and starts a role on its model and effort", async (t) => {
      const main = [version.dispatch("scout", "child")];
      const result = await run(withSources(t, ROLE), { main }, { model: "claude-haiku-5" });
      assertSourcesSent(result, { withAdapter: false });
      assert.deepEqual(result.model.modelsOf("child"), ["claude-opus-5#low"]);
    });

    test("runs a preset's team three levels deep", async (t) => {
      const sandbox = withSources(t, 'include = "preset:specialist-team"');
      sandbox.hxHook("install", "opencode");
      const { model, output } = await run(sandbox, {
        main: [version.dispatch("engineer", "one")],
        one: [version.dispatch("plan", "two")],
        two: [version.dispatch("critic", "three")],
      });
      assert.deepEqual(model.modelsOf("one"), ["claude-opus-5#high"], output);
      assert.equal(model.modelsOf("three").length, 1, model.textReadBy("one").slice(-500) + model.textReadBy("two").slice(-500));
    });
  });
}

test("Codex sends core.md and offers the skill", async (t) => {
  const sandbox = withSources(t);
  configureCodex(sandbox);
  sandbox.hxHook("sync");
  assertSourcesSent(await runCodex(sandbox, { main: [] }), { withAdapter: false });
});
