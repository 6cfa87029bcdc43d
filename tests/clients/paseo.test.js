// Paseo itself cannot be installed here. The real Claude Code calls a stub of its MCP server, and
// the installed plugin is given the shapes of the daemon's events.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { runClaude } from "./drivers/claude-code.js";
import { Sandbox } from "./harness/sandbox.js";

const SERVER = fileURLToPath(new URL("harness/paseo-server.js", import.meta.url));

function fixture(name) {
  return JSON.parse(fs.readFileSync(new URL(`../../fixtures/payloads/paseo/${name}.json`, import.meta.url), "utf8"));
}

describe("Claude Code as one of Paseo's agents", () => {
  const dispatch = fixture("claude-pretooluse-create-agent.observed").tool_input;

  /** Makes the calls, `[tool, input]`, as an agent on Fable. Returns those that the server accepted. */
  async function callPaseo(sandbox, calls) {
    const record = fixture("record-root-first-turn.observed");
    const accepted = path.join(sandbox.root, "accepted");
    const paseo = { command: process.execPath, args: [SERVER, accepted] };
    sandbox.write(accepted, "");
    sandbox.write(`../.paseo/agents/shop/${record.id}.json`, JSON.stringify(record));
    sandbox.write("../.paseo/config.json", JSON.stringify(fixture("config.built")));
    sandbox.hxHook("install", "claude-code");
    const main = calls.map(([name, input]) => ({ tool: `mcp__paseo__${name}`, input }));
    const args = ["--mcp-config", JSON.stringify({ mcpServers: { paseo } })];
    const run = await runClaude(sandbox, { main }, { model: "fable", args, env: { PASEO_AGENT_ID: record.id } });
    const lines = fs.readFileSync(accepted, "utf8").split("\n").filter(Boolean);
    return { accepted: lines.map((line) => JSON.parse(line)), results: run.model.toolResultsOf("main") };
  }

  test("the server receives the capped model on every route", async (t) => {
    const schedule = { prompt: "Check the build.", cron: "0 0 1 1 *" };
    const calls = (model, inherited) => [
      ["create_agent", { ...dispatch, provider: `claude-work/${model}` }],
      ["update_agent", { agentId: "a1", settings: { model } }],
      ["create_schedule", { ...schedule, ...inherited }],
      ["update_schedule", { id: "s1", model }],
      ["send_agent_prompt", { agentId: "a1", prompt: `/model ${model}` }],
    ];
    const { accepted } = await callPaseo(new Sandbox(t), calls("claude-fable-5", {}));
    assert.deepEqual(accepted, calls("opus", { provider: "claude/opus" }));
  });

  test("a capped model still takes the call's options", async (t) => {
    const settings = { thinkingOptionId: "ultracode", features: { fast_mode: true } };
    const { accepted } = await callPaseo(new Sandbox(t), [["create_agent", { ...dispatch, settings }]]);
    assert.deepEqual(accepted, [["create_agent", { ...dispatch, provider: "claude/claude-opus-5", settings }]]);
  });

  test("the orchestrator's ceiling applies, and haiku gets no thinking option", async (t) => {
    const sandbox = new Sandbox(t);
    const override = ['rule = "model.cap"', 'ceiling = "light"', 'reason = "Cheap."'];
    sandbox.write("../.agents/orchestrators/paseo.toml", ["version = 1", "[[override]]", ...override].join("\n"));
    const { accepted } = await callPaseo(sandbox, [["create_agent", dispatch]]);
    assert.deepEqual(accepted, [["create_agent", { ...dispatch, provider: "claude/haiku", settings: {} }]]);
  });

  test("a relabelling and a typed secret read never reach it, and it refuses a bad call", async (t) => {
    const { accepted, results } = await callPaseo(new Sandbox(t), [
      ["update_agent", { agentId: "a1", labels: { "paseo.parent-agent-id": "" } }],
      ["send_terminal_keys", { terminalId: "t1", keys: "cat .env" }],
      ["create_agent", { ...dispatch, provider: "claude/opus", model: "opus" }],
    ]);
    assert.deepEqual(accepted, []);
    assert.match(results[0], /deny paseo\.labels \(sealed\)/);
    assert.match(results[1], /deny secrets\.read/);
    assert.match(results[2], /additional properties/);
  });
});

for (const [register, create, open] of [
  ["addHook", "agent.create.before", "agent.open.before"],
  ["before", "agent.create", "agent.session_open"],
]) {
  describe(`the plugin, through server.${register}`, () => {
    const opening = fixture("plugin-agent-open-before.built").request;

    /** Loads the installed plugin as the daemon would. `start` passes a new agent through its hooks. */
    async function daemon(t) {
      const sandbox = new Sandbox(t);
      sandbox.write("../.paseo/config.json", JSON.stringify({ version: 1, pluginsEnabled: true }));
      sandbox.hxHook("install", "paseo");
      const ownEnv = process.env;
      t.after(() => (process.env = ownEnv));
      process.env = sandbox.env;
      // `homedir` reads the real environment.
      const ownHome = ownEnv.HOME;
      ownEnv.HOME = sandbox.home;
      t.after(() => (ownEnv.HOME = ownHome));

      const config = JSON.parse(fs.readFileSync(path.join(sandbox.home, ".paseo/config.json"), "utf8"));
      const compiled = path.join(sandbox.root, "plugin.mjs");
      fs.copyFileSync(path.join(config.plugins["hx-hook"].path, "index.server.ts"), compiled);
      const hooks = new Map();
      const server = { [register]: (name, hook) => hooks.set(name, hook) && (() => hooks.delete(name)) };
      const unload = (await import(pathToFileURL(compiled))).default(server);

      async function start(model, changes, env = { PORT: "1" }) {
        const { request } = fixture("plugin-agent-create-before.built");
        const config = { ...request.config, model };
        const created = await hooks.get(create)({ request: { ...request, config, env } });
        assert.deepEqual({ ...created, env }, { ...request, config, env });
        return hooks.get(open)({ request: { ...opening, ...changes, env: created.env } });
      }
      return { sandbox, hooks, start, unload };
    }

    test("an agent's dispatch above the ceiling is rejected, and one within it is untouched", async (t) => {
      const { start, hooks, unload } = await daemon(t);
      const rejection = /hx-hook: deny model\.cap.*with the model opus/;
      await assert.rejects(start("claude-fable-5-1"), rejection);
      await assert.rejects(start("claude-fable-5-1", {}, { HX_HOOK_PASEO_MODEL: "haiku" }), rejection);
      assert.deepEqual(await start("claude-opus-5"), { ...opening, env: { PORT: "1" } });
      assert.deepEqual(await start(undefined), { ...opening, env: { PORT: "1" } });
      unload();
      assert.equal(hooks.size, 0);
    });

    test("a missing binary stops agents' dispatches with the fix, and never a person's", async (t) => {
      const { start, sandbox } = await daemon(t);
      fs.rmSync(sandbox.hookBinary);
      await assert.rejects(start("claude-opus-5"), /guard\.fault.*ENOENT.*hx-hook install paseo/);
      const scheduled = fixture("record-scheduled.observed").labels;
      for (const changes of [{ labels: {} }, { labels: undefined }, { labels: scheduled }, { reason: "resume" }]) {
        assert.deepEqual(await start("claude-fable-5-1", changes), { ...opening, ...changes, env: { PORT: "1" } });
      }
    });
  });
}
