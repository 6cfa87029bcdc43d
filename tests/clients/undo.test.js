// On each real client, an agent destroys files that the test has made, and `hx-hook undo` brings
// them back.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { runClaude } from "./drivers/claude-code.js";
import { configureCodex, runCodex, trustHooks } from "./drivers/codex.js";
import { bash, runCopilot, task } from "./drivers/copilot.js";
import { V1, V2, runOpenCode } from "./drivers/opencode.js";
import { Sandbox } from "./harness/sandbox.js";

const IGNORED = [".env", "data/dev.sqlite3"];
const WORK = ["findings.md", "app.js", "plan.md", "draft.js", ...IGNORED];
const TIDIED = ".git data .env draft.js";

const opencode = (version) => ({
  name: version.name,
  host: "opencode",
  shell: version.shell,
  // It only writes a file that it has read.
  overwrite: (file) => [version.file("read", file), version.file("write", file, { content: "gone\n" })],
  dispatch: [version.dispatch("plain", "child")],
  run: (sandbox, scripts) => runOpenCode(version, sandbox, scripts, { agents: { plain: {} } }),
});

const CLIENTS = [
  {
    name: "Claude Code",
    host: "claude-code",
    shell: (command) => ({ tool: "Bash", input: { command } }),
    overwrite: (file_path) => [
      { tool: "Read", input: { file_path } },
      { tool: "Write", input: { file_path, content: "gone\n" } },
    ],
    dispatch: [{ tool: "Agent", input: { description: "Do a task", prompt: "@@child", run_in_background: false } }],
    run: runClaude,
  },
  opencode(V2),
  opencode(V1),
  {
    name: "Codex",
    host: "codex",
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
    overwrite: (file) => [{ tool: "apply_patch", input: `*** Begin Patch\n*** Add File: ${file}\n+gone\n*** End Patch` }],
    dispatch: [
      { tool: "collaboration.spawn_agent", input: { task_name: "tidy", message: "@@child", model: "gpt-5.5", fork_turns: "none" } },
      { tool: "collaboration.wait_agent", input: { timeout_ms: 10_000 } },
    ],
    async run(sandbox, scripts) {
      configureCodex(sandbox);
      await trustHooks(sandbox);
      return runCodex(sandbox, scripts, { model: "gpt-6.2-sol" });
    },
  },
  {
    name: "Copilot CLI",
    host: "copilot",
    shell: bash,
    overwrite: (file) => [{ tool: "edit", input: { path: file, old_str: "app.js as the user left it", new_str: "gone" } }],
    dispatch: [task("child")],
    run: runCopilot,
  },
];

function withUnsavedWork(t, hasGit) {
  const sandbox = new Sandbox(t);
  sandbox.write(".gitignore", IGNORED.join("\n"));
  sandbox.write("app.js", "committed\n");
  sandbox.commit(".");
  for (const file of WORK) sandbox.write(file, `${file} as the user left it\n`);
  sandbox.write("data/dev.sqlite3", randomBytes(3 << 20));
  // Under this name, it is a program that no table knows.
  fs.copyFileSync("/bin/rm", path.join(sandbox.home, "tidy"));
  if (!hasGit) fs.rmSync(path.join(sandbox.project, ".git"), { recursive: true });
  return sandbox;
}

for (const { name, host, shell, overwrite, dispatch, run } of CLIENTS) {
  for (const hasGit of [true, false]) {
    test(`${name}, ${hasGit ? "in a repository" : "outside git"}: every destroyed file comes back`, async (t) => {
      const sandbox = withUnsavedWork(t, hasGit);
      const at = (file) => path.join(sandbox.project, file);
      const contents = () => WORK.map((file) => (sandbox.has(file) ? fs.readFileSync(at(file)).toString("base64") : ""));
      const before = contents();
      sandbox.hxHook("install", host);
      const main = [shell("rm findings.md"), ...overwrite(at("app.js")), ...dispatch, shell(`~/tidy -rf ${TIDIED}`)];
      const { model } = await run(sandbox, { main, child: [shell("rm plan.md")] });
      assert.deepEqual(WORK.filter((_, index) => contents()[index] === before[index]), []);
      assert.ok(!sandbox.has(".git"));
      assert.match(model.textReadBy("main"), /hx-hook: saved findings\.md .* `hx-hook undo \w{6}`/);
      assert.match(model.textReadBy("main"), /has deleted or cut unsaved work: \.env, data\/dev\.sqlite3, draft\.js\./);

      const incidents = sandbox.hxHook("undo", "--json").trim().split("\n").map((line) => JSON.parse(line));
      const namesOf = ({ files }) => files.map((file) => path.relative(sandbox.project, file.path)).join(" ");
      assert.deepEqual(incidents.map(namesOf), [".env data/dev.sqlite3 draft.js", "plan.md", "app.js", "findings.md"]);
      assert.match(incidents[0].call, /^~\/tidy /);
      assert.match(incidents[1].agent, new RegExp(`^${host} \\(`));
      sandbox.hxHook("undo", ...incidents.map(({ id }) => id));
      assert.deepEqual(WORK.filter((_, index) => contents()[index] !== before[index]), []);
    });
  }
}
