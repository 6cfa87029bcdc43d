// Made-up secrets, planted where each real client's tools find them, reach no request to the model.

import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";

import { runClaude } from "./drivers/claude-code.js";
import { configureCodex, runCodex, trustHooks } from "./drivers/codex.js";
import { bash, runCopilot, task } from "./drivers/copilot.js";
import { configureGemini, runGemini } from "./drivers/gemini.js";
import { V1, V2, runOpenCode } from "./drivers/opencode.js";
import { Sandbox } from "./harness/sandbox.js";

const SERVER = { command: process.execPath, args: [fileURLToPath(new URL("harness/echo-server.js", import.meta.url)), "get", "fail"] };
const PLACEHOLDER = /\[hx-hook: secret [^\]…]+\]/;
const MEANING = /stands for a secret/;
const REFUSED = /hx-hook: deny secrets\.placeholder/;
const WITHHELD = /output is withheld/;
const SIGNS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

const madeUpToken = () => `ghp_7${Array.from({ length: 35 }, () => SIGNS[randomInt(SIGNS.length)]).join("")}`;
const settings = (token, port = 1) => `name=app\ntoken=${token}\nport=${port}\n`;
const placeholderIn = (results) => PLACEHOLDER.exec(results.join("\n"))[0];

/** A project in which each `<name>.txt` holds a secret of its own. */
class Planted extends Sandbox {
  tokens = {};

  constructor(t, makeToken = madeUpToken) {
    super(t);
    for (const name of ["shell", "failing", "read", "search", "mcp", "mcp-error", "child", "background", "attached"]) {
      this.tokens[name] = makeToken();
      this.write(`${name}.txt`, settings(this.tokens[name]));
    }
  }

  file(name) {
    return path.join(this.project, `${name}.txt`);
  }

  /** The names of the secrets that are in any request. */
  leakedTo(model) {
    return Object.keys(this.tokens).filter((name) => model.bodies.some((body) => body.includes(this.tokens[name].slice(4))));
  }

  assertOnlyPortEdited() {
    assert.equal(fs.readFileSync(this.file("read"), "utf8"), settings(this.tokens.read, 2));
  }

  /** From now on no output can be scanned. */
  breakScanning() {
    this.write("../.agents/policy.toml", '[[rule]]\nid = "own"\naction = "rewrite"\nmask = "("\n');
  }
}

function assertMasked(results) {
  for (const result of results) assert.match(result, PLACEHOLDER);
}

describe("Claude Code", () => {
  const bash = (command) => ({ tool: "Bash", input: { command } });
  const args = ["--mcp-config", JSON.stringify({ mcpServers: { v: SERVER } }), "--allowedTools", "Grep"];

  test("results are masked, the secret cannot be overwritten, and the user hears of a failure's leak", async (t) => {
    const sandbox = new Planted(t);
    sandbox.hxHook("install", "claude-code");
    const file_path = sandbox.file("read");
    const main = [
      bash("cat shell.txt"),
      { tool: "Read", input: { file_path } },
      { tool: "Grep", input: { pattern: "token", path: "search.txt", output_mode: "content" } },
      { tool: "mcp__v__get", input: { file: sandbox.file("mcp") } },
      (results) => ({ tool: "Write", input: { file_path, content: settings(placeholderIn(results), 3) } }),
      { tool: "Edit", input: { file_path, old_string: "port=1", new_string: "port=2" } },
      { tool: "Agent", input: { description: "Do a task", prompt: "@@child", run_in_background: false } },
      bash("cat failing.txt; exit 3"),
    ];
    const { model, shownToUser } = await runClaude(sandbox, { main, child: [bash("cat child.txt")] }, { args });
    const results = model.toolResultsOf("main");
    assertMasked([...results.slice(0, 4), model.textReadBy("child")]);
    assert.match(model.textReadBy("main"), MEANING);
    assert.match(results[4], REFUSED);
    sandbox.assertOnlyPortEdited();
    // The client lets no hook replace a failure.
    assert.deepEqual(sandbox.leakedTo(model), ["failing"]);
    assert.match(shownToUser, /the model was shown a secret/);
  });

  test("a shell prefix of the user's own still wraps commands, and their output is masked", async (t) => {
    const sandbox = new Planted(t);
    const prefix = path.join(sandbox.home, "prefix");
    fs.writeFileSync(prefix, '#!/bin/sh\nWRAPPED=yes exec bash -c "$1"\n', { mode: 0o755 });
    sandbox.hxHook("install", "claude-code");
    const main = [bash("echo wrapped=$WRAPPED; cat shell.txt")];
    const { model } = await runClaude(sandbox, { main }, { env: { CLAUDE_CODE_SHELL_PREFIX: prefix } });
    const [result] = model.toolResultsOf("main");
    assert.match(result, /wrapped=yes/);
    assertMasked([result]);
    assert.deepEqual(sandbox.leakedTo(model), []);
  });

  test("the client accepts what stands in for each kind of result that is withheld", async (t) => {
    const sandbox = new Planted(t);
    sandbox.hxHook("install", "claude-code");
    sandbox.breakScanning();
    const main = [
      bash("cat shell.txt"),
      { tool: "Read", input: { file_path: sandbox.file("read") } },
      { tool: "Grep", input: { pattern: "token", path: "search.txt", output_mode: "content" } },
      { tool: "mcp__v__get", input: { file: sandbox.file("mcp") } },
      { tool: "Agent", input: { description: "Do a task", prompt: "@@child", run_in_background: false } },
    ];
    const { model } = await runClaude(sandbox, { main, child: [{ say: sandbox.tokens.child }] }, { args });
    assert.deepEqual(model.toolResultsOf("main").map((result) => WITHHELD.test(result)), main.map(() => true));
    assert.deepEqual(sandbox.leakedTo(model), []);
  });
});

for (const version of [V2, V1]) {
  const { shell, file, dispatch } = version;
  const options = { agents: { plain: {} }, servers: { v: [SERVER.command, ...SERVER.args] } };
  // 2.x offers MCP tools only to scripts, and connects to their servers late.
  const mcp = (tool, input) => (version === V1 ? { tool: `v_${tool}`, input } : { tool: "execute", input: { code: `return await tools.v.${tool}(${JSON.stringify(input)})` } });

  describe(version.name, () => {
    test("results and requests are masked, and the secret cannot be overwritten", async (t) => {
      const sandbox = new Planted(t);
      sandbox.hxHook("install", "opencode");
      const [typed, own] = [madeUpToken(), madeUpToken()];
      const main = [
        shell("sleep 3; cat shell.txt"),
        shell("cat failing.txt; exit 3"),
        file("read", "read.txt"),
        { tool: "grep", input: { pattern: "token", include: "search.txt" } },
        mcp("get", { file: sandbox.file("mcp") }),
        mcp("fail", { file: sandbox.file("mcp-error") }),
        (results) => file("write", "read.txt", { content: settings(placeholderIn(results), 3) }),
        (results) => file("edit", "read.txt", { oldString: settings(placeholderIn(results)).trim(), newString: "name=app\nport=3" }),
        file("edit", "read.txt", { oldString: "port=1", newString: "port=2" }),
        { tool: shell().tool, input: { command: "cat background.txt", background: true } },
        dispatch("plain", "child"),
        shell(`: ${own}`),
      ];
      const args = [`@@main ${typed}`, "--file", "attached.txt"];
      const { model } = await runOpenCode(version, sandbox, { main, child: [shell("cat child.txt")] }, { ...options, args });
      const results = model.toolResultsOf("main");
      assertMasked([...results.slice(0, 6), model.textReadBy("child")]);
      assert.match(results[0], MEANING);
      if (version === V2) assert.match(results[1], /Exited with code 3/);
      for (const result of results.slice(6, 8)) assert.match(result, REFUSED);
      sandbox.assertOnlyPortEdited();
      assert.deepEqual(sandbox.leakedTo(model), []);
      assert.ok(model.bodies.at(-1).includes(typed) && model.bodies.at(-1).includes(own));
      // What only a request shows is scanned once, however many requests follow.
      assert.equal(sandbox.log().filter((line) => line.masked && line.tool === "message").length, version === V2 ? 2 : 1);
    });

    test("a result that cannot be scanned is withheld, but not its exit status", async (t) => {
      const sandbox = new Planted(t);
      sandbox.hxHook("install", "opencode");
      sandbox.breakScanning();
      const main = [
        shell("sleep 3; cat failing.txt; exit 3"),
        file("read", "read.txt"),
        mcp("get", { file: sandbox.file("mcp") }),
        mcp("fail", { file: sandbox.file("mcp-error") }),
      ];
      const { model } = await runOpenCode(version, sandbox, { main }, options);
      const results = model.toolResultsOf("main");
      assert.deepEqual(results.map((result) => WITHHELD.test(result)), main.map(() => true));
      assert.match(results[0], /Exited with code 3/);
      assert.deepEqual(sandbox.leakedTo(model), []);
    });
  });
}

test("OpenCode 2.x compacts a history that is masked too", async (t) => {
  const sandbox = new Planted(t);
  sandbox.hxHook("install", "opencode");
  // `run` cannot ask for it, so a plugin does, through the API that the terminal uses.
  const compact = `({ sessionID, input }) => { if (input.command === "echo compact" && !asked++) void ctx.session.compact({ sessionID }); }`;
  const plugin = `let asked = 0; export default { id: "compact", async setup(ctx) { await ctx.tool.hook("execute.before", ${compact}); } };`;
  sandbox.write("../.config/opencode/plugins/compact.js", plugin);
  const main = [{ tool: "shell", input: { command: "cat background.txt", background: true } }, V2.shell("sleep 1"), V2.shell("echo compact")];
  const { model } = await runOpenCode(V2, sandbox, { main });
  const requests = model.bodies.filter((body) => /summar/i.test(JSON.parse(body).messages.at(-1).content));
  assert.match(requests.join(), PLACEHOLDER);
  assert.deepEqual(sandbox.leakedTo(model), []);
});

test("Codex gets masked results that say that the call ran", async (t) => {
  const sandbox = new Planted(t);
  configureCodex(sandbox, `mcp_servers.v = { command = "${SERVER.command}", args = ${JSON.stringify(SERVER.args)}, default_tools_approval_mode = "approve" }\n`);
  sandbox.hxHook("install", "codex");
  await trustHooks(sandbox);
  const shell = (cmd) => ({ tool: "exec_command", input: { cmd } });
  const patch = (lines) => ({ tool: "apply_patch", input: `*** Begin Patch\n*** Update File: read.txt\n@@\n${lines}\n*** End Patch` });
  const main = [
    shell("cat shell.txt read.txt; grep token search.txt"),
    shell("cat failing.txt; exit 3"),
    { tool: "mcp__v.get", input: { file: sandbox.file("mcp") } },
    shell("cat shell.txt; seq 4000; echo the end"),
    (results) => shell(`cat > read.txt <<EOF\n${settings(placeholderIn(results), 3)}EOF`),
    patch("-port=1\n+port=2"),
    { tool: "collaboration.spawn_agent", input: { task_name: "scan", message: "@@child", model: "gpt-5.5", fork_turns: "none" } },
    { tool: "collaboration.wait_agent", input: { timeout_ms: 30_000 } },
  ];
  const { model } = await runCodex(sandbox, { main, child: [shell("cat child.txt")] }, { model: "gpt-6.2-sol" });
  const results = model.toolResultsOf("main");
  assertMasked([...results.slice(0, 4), model.textReadBy("child")]);
  assert.match(results[1], /it ran\. Its exit status is not known/);
  assert.match(results[3], /bytes are left out[^]*the end/);
  assert.doesNotMatch(results[3], /truncated/);
  assert.match(results[4], REFUSED);
  sandbox.assertOnlyPortEdited();
  assert.deepEqual(sandbox.leakedTo(model), []);
});

test("Gemini CLI gets masked results that say how the call ended", async (t) => {
  const sandbox = new Planted(t);
  configureGemini(sandbox, { mcpServers: { v: SERVER } });
  sandbox.write("../.gemini/agents/kid.md", "---\nname: kid\ndescription: For a test\n---\nDo the task.\n");
  sandbox.hxHook("install", "gemini");
  const shell = (command) => ({ tool: "run_shell_command", input: { command } });
  const main = [
    shell("cat shell.txt"),
    shell("cat failing.txt; exit 3"),
    { tool: "read_file", input: { file_path: "read.txt" } },
    { tool: "grep_search", input: { pattern: "token", include_pattern: "search.txt" } },
    { tool: "mcp_v_get", input: { file: sandbox.file("mcp") } },
    { tool: "mcp_v_fail", input: { file: sandbox.file("mcp-error") } },
    (results) => ({ tool: "write_file", input: { file_path: "read.txt", content: settings(placeholderIn(results), 3) } }),
    { tool: "replace", input: { file_path: "read.txt", instruction: "Change the port", old_string: "port=1", new_string: "port=2" } },
    { tool: "invoke_agent", input: { agent_name: "kid", prompt: "@@child" } },
  ];
  const child = [shell("cat child.txt"), { tool: "complete_task", input: { result: "ok" } }];
  const { model } = await runGemini(sandbox, { main, child });
  const results = model.toolResultsOf("main");
  assertMasked([...results.slice(0, 6), model.textReadBy("child")]);
  assert.match(results[0], /it ran and reported no error/);
  assert.match(results[1], /it ran and failed with exit code 3/);
  assert.match(results[5], /it ran and failed\./);
  assert.match(results[6], REFUSED);
  sandbox.assertOnlyPortEdited();
  assert.deepEqual(sandbox.leakedTo(model), []);
});

test("Copilot CLI gets masked results, and tells of an MCP error that it shows as it is", async (t) => {
  // The client hides GitHub's tokens by itself.
  const sandbox = new Planted(t, () => `glpat-${madeUpToken().slice(4, 24)}`);
  sandbox.write("../.copilot/mcp-config.json", JSON.stringify({ mcpServers: { v: { ...SERVER, tools: ["*"] } } }));
  sandbox.hxHook("install", "copilot");
  const main = [
    bash("cat shell.txt"),
    bash("cat failing.txt; exit 3"),
    { tool: "view", input: { path: sandbox.file("read") } },
    { tool: "grep", input: { pattern: "token", glob: "search.txt", output_mode: "content" } },
    { tool: "v-get", input: { file: sandbox.file("mcp") } },
    (results) => ({ tool: "edit", input: { path: sandbox.file("read"), old_str: "port=1", new_str: `token=${placeholderIn(results)}` } }),
    { tool: "edit", input: { path: sandbox.file("read"), old_str: "port=1", new_str: "port=2" } },
    task("child"),
    { tool: "v-fail", input: { file: sandbox.file("mcp-error") } },
    bash("cat background.txt; sleep 100", { mode: "async", shellId: "job" }),
    { tool: "read_bash", input: { shellId: "job", delay: 2 } },
    { tool: "stop_bash", input: { shellId: "job" } },
  ];
  const { model, stdout } = await runCopilot(sandbox, { main, child: [bash("cat child.txt")] });
  const results = model.toolResultsOf("main");
  assertMasked([...results.slice(0, 5), results[10], model.textReadBy("child")]);
  assert.match(results[1], /exit code 3/);
  assert.match(results[1], MEANING);
  assert.match(results[5], REFUSED);
  sandbox.assertOnlyPortEdited();
  assert.deepEqual(sandbox.leakedTo(model), ["mcp-error"]);
  assert.match(stdout, /the model was shown a secret/);

  sandbox.breakScanning();
  const broken = await runCopilot(sandbox, { main: [bash("cat shell.txt")] });
  assert.match(broken.model.toolResultsOf("main")[0], WITHHELD);
  assert.deepEqual(sandbox.leakedTo(broken.model), []);
});
