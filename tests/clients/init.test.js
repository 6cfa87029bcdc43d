// Whatever a real client's own rule stops, the rule that `hx-hook init` makes of it stops too.
// Each client runs without the hook, and its calls are then judged by the imported rules.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { runClaude } from "./drivers/claude-code.js";
import { runBesideCodex } from "./drivers/codex.js";
import { runOpenCode, V1, V2 } from "./drivers/opencode.js";
import { Sandbox } from "./harness/sandbox.js";

/** `calls` maps a label to a payload. `wider` are those that only the imported rules stop. */
function compare(t, sandbox, host, calls, stoppedByHost, wider) {
  sandbox.hxHook("init");
  const isStopped = ([, payload]) => sandbox.hxHook("test", JSON.stringify(payload), "--host", host).includes(" imported.");
  const stopped = Object.entries(calls).filter(isStopped).map(([label]) => label);
  t.diagnostic(`of ${Object.keys(calls).length} calls, the client stops ${stoppedByHost.length}`);
  const missed = stoppedByHost.filter((label) => !stopped.includes(label));
  assert.deepEqual({ missed, wider: stopped.filter((label) => !stoppedByHost.includes(label)) }, { missed: [], wider });
  assert.ok(stoppedByHost.length > wider.length);
}

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const labelled = (texts, call, prefix = "") => Object.fromEntries(texts.map((text) => [prefix + text, call(text)]));
const hookPayload = (sandbox, { tool, input }) => ({ hook_event_name: "PreToolUse", cwd: sandbox.project, tool_name: tool, tool_input: input });

const COMMAND_PATTERNS = ["echo one *", "echo * two", "echo three", "echo -n four*", "*--five*", "ls ~", "git tag -l *", "echo 'a b'"];
const COMMANDS = [
  ...["echo one", "echo one x", "echo onerous", "echo ONE", "true && echo one", "echo one | cat", "echo $(echo one)"],
  ...["A=1 echo one", "timeout 5 echo one", "echo 'one'", "echo one > out.txt", "for i in 1; do echo one; done"],
  ...["echo a b two", "echo a two b", "echo three", "echo three x", "echo -n fourth a/b", "echo a --five=1"],
  ...["ls ~", "ls ~/project", "git tag -l --help-all", "git tag", "echo 'a b'"],
];

test("Claude Code", async (t) => {
  const sandbox = new Sandbox(t);
  const deny = [
    ...COMMAND_PATTERNS.map((pattern) => `Bash(${pattern})`),
    ...["Bash(echo six:*)", "Bash(echo nine*:*)", "Bash(echo seven | cat)", "Read(./plan.txt)", "Read(*.log)", "Read(box/**)", "Read(a/b.txt)"],
    ...["Read(~/notes)", `Read(/${sandbox.home}/far/*.md)`, "Read(/own.txt)", "Edit(gen/**)", "Agent(Explore)"],
    ...["WebFetch(domain:localhost)", "Edit(./tmp/**)", "Read(./build)", "Read(**/any.txt)"],
  ];
  sandbox.write("../.claude/settings.json", JSON.stringify({ permissions: { deny, ask: ["Bash(echo eight *)"] } }));
  const files = [
    ...["plan.txt", "src/plan.txt", "my-plan.txt", "src/a.log", "box/in/a", "src/box/a", "a/b.txt", "src/a/b.txt"],
    ...["../notes/a", "../far/a.md", "../far/in/a.md", "own.txt", "../.claude/own.txt", "gen/a"],
    ...["src/build/a", "src/any.txt", "../out/build/a", "../out/plan.txt", "../out/a.log", "../out/any.txt", "../out/a/b.txt"],
  ];
  files.forEach((file) => sandbox.write(file, "x"));
  const onFile = (tool) => (file) => ({ tool, input: { file_path: new URL(file, `file://${sandbox.project}/`).pathname, ...(tool === "Write" && { content: "y" }) } });
  const commands = [...COMMANDS, "echo six", "echo six x", "echo six:x", "echo seven | cat", "echo seven", "echo eight", "echo nine*", "echo ninety", "cat plan.txt"];
  const calls = {
    ...labelled(commands, (command) => ({ tool: "Bash", input: { command } })),
    ...labelled(files, onFile("Read"), "read "),
    ...labelled(["gen/new", "src/gen/new", "new.log", "new.txt", "src/tmp/new", "../out/tmp/new"], onFile("Write"), "write "),
    fetch: { tool: "WebFetch", input: { url: "http://localhost:8787/a", prompt: "Read it" } },
    start: { tool: "Agent", input: { subagent_type: "Explore", description: "Look", prompt: "Look" } },
  };
  const results = (await runClaude(sandbox, { main: Object.values(calls) })).model.toolResultsOf("main");
  assert.equal(results.length, Object.keys(calls).length);
  const stopped = Object.keys(calls).filter((_, at) => /denied|permission|blocked|deny rule/i.test(results[at]));
  // The client would stop it in a session that starts in `src`.
  const wider = ["read src/a/b.txt"];
  compare(t, sandbox, "claude-code", mapValues(calls, (call) => hookPayload(sandbox, call)), stopped, wider);
});

for (const [version, form] of [[V1, "permission"], [V2, "permission"], [V2, "permissions"]]) {
  test(`${version.name}, with ${form}`, async (t) => {
    const sandbox = new Sandbox(t);
    const permission = {
      bash: { ...labelled(COMMAND_PATTERNS, () => "deny"), "echo one ok *": "allow", "echo one ok no": "deny", "echo s?x": "deny", "echo * > no.txt": "deny" },
      read: { "*.plan": "deny", "*.open.plan": "allow", "box/*": "deny", "top.txt": "deny", "gen*.js": "deny" },
      edit: { "docs/*.md": "deny" },
      external_directory: { "*": "allow", "~/notes/*": "deny" },
    };
    const asList = ([tool, patterns]) => Object.entries(patterns).map(([resource, effect]) => ({ action: tool.replace("bash", "shell"), resource, effect }));
    const rules = form === "permission" ? permission : Object.entries(permission).flatMap(asList);
    const files = ["a.plan", "src/a.plan", "src/a.open.plan", "box/in/a", "src/box/a", "top.txt", "src/top.txt", "generated/in/a.js", "../notes/in/a", "../other/a", "../other/a.plan", "../other/top.txt", "../other/box/a"];
    files.forEach((file) => sandbox.write(file, "x"));
    sandbox.commit("top.txt");
    const onFile = (tool, rest) => (file) => version.file(tool, new URL(file, `file://${sandbox.project}/`).pathname, rest);
    const calls = {
      ...labelled([...COMMANDS, "echo one ok", "echo one ok no", "echo six", "echo a > no.txt"], version.shell),
      ...labelled(files, onFile("read"), "read "),
      ...labelled(["docs/a.md", "docs/in/a.md", "docs/a.txt", "../notes/new"], onFile("write", { content: "y" }), "write "),
    };
    const onceConfigured = (file) => fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, "utf8")), [form]: rules }));
    const { model, output } = await runOpenCode(version, sandbox, { main: Object.values(calls) }, { onceConfigured });
    const results = model.toolResultsOf("main");
    assert.equal(results.length, Object.keys(calls).length, output);
    const stopped = Object.keys(calls).filter((_, at) => /prevents you|permission/i.test(results[at]));
    const payloads = mapValues(calls, (call) => ({ ...call, cwd: sandbox.project }));
    compare(t, sandbox, "opencode", payloads, stopped, ["A=1 echo one", "timeout 5 echo one", "echo 'one'"]);
  });
}

test("Codex", async (t) => {
  const sandbox = new Sandbox(t);
  const rules = `
PRINTERS = ["echo", "printf"]
prefix_rule(pattern = [PRINTERS, "one"], decision = "forbidden", justification = "No.")
prefix_rule(pattern = ["echo", "one", "ok"])
prefix_rule(["git", "tag", ["-l", "--list"]], "prompt")
prefix_rule(pattern = ["echo", "a b", '*'], decision = "prompt")
prefix_rule(pattern = ["/bin/ls"], decision = "prompt")
`;
  sandbox.write("../.codex/rules/default.rules", rules);
  const commands = [
    ...["echo one", "printf one x", "echo 'one'", "echo one ok", "echo onerous", "echo x one", "/usr/bin/echo one"],
    ...["git tag -l", "git tag --list a", "git tag -L", "git tag", "echo 'a b' '*' x", "echo 'a b' x", "/bin/ls -l", "ls"],
  ];
  const script = commands.map((command) => `codex execpolicy check --resolve-host-executables --rules ~/.codex/rules/default.rules -- ${command}`);
  const { stdout, stderr } = await runBesideCodex(sandbox, ["bash", "-ec", script.join("\n")]);
  const decisions = stdout.trim().split("\n").map((line) => JSON.parse(line).decision);
  assert.equal(decisions.length, commands.length, stderr);
  const stopped = commands.filter((_, at) => ["prompt", "forbidden"].includes(decisions[at]));
  compare(t, sandbox, "codex", labelled(commands, (command) => hookPayload(sandbox, { tool: "Bash", input: { command } })), stopped, []);
});
