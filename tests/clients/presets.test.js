// Agents that do only what a preset tells them get from request to finished work.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";

import { runClaude } from "./drivers/claude-code.js";
import { V1, V2, runOpenCode } from "./drivers/opencode.js";
import { Sandbox } from "./harness/sandbox.js";

const TRIAGE = "[triage] feature | standard | sonnet | delegated | routine work";
const REPORT = "Paths: src/add.js\nSummary: It adds.\nVerification: I read it.";
const ADD = "exports.add = (a, b) => a + b;\n";
const env = { PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin` };

const openCode = (version) => ({
  name: version.name,
  id: "opencode",
  run: (sandbox, scripts, args = []) => runOpenCode(version, sandbox, scripts, { env, args: [...args, "@@main"] }),
  tools: () => ({
    shell: version.shell,
    search: (pattern) => ({ tool: "grep", input: { pattern } }),
    read: (file) => version.file("read", file),
    write: (file, content) => version.file("write", file, { content }),
    edit: (file, oldString, newString) => version.file("edit", file, { oldString, newString }),
    start: (role, more = "", script = role) => version.dispatch(role, `${script}\n${more}`),
  }),
});

const CLAUDE_CODE = {
  name: "Claude Code",
  id: "claude-code",
  run: (sandbox, scripts, args) => runClaude(sandbox, scripts, { env, args }),
  tools(sandbox) {
    const file = (tool, name, rest) => ({ tool, input: { file_path: path.join(sandbox.project, name), ...rest } });
    const shell = (command) => ({ tool: "Bash", input: { command } });
    return {
      shell,
      search: (pattern) => shell(`grep -rn ${pattern} src`),
      read: (name) => file("Read", name),
      write: (name, content) => file("Write", name, { content }),
      edit: (name, old_string, new_string) => file("Edit", name, { old_string, new_string }),
      start: (subagent_type, more = "", script = subagent_type) => ({
        tool: "Agent",
        input: { description: "Do a task", subagent_type, prompt: `@@${script}\n${more}`, run_in_background: false },
      }),
    };
  },
};

/**
 * `told` has, for each script, words of its briefing or prompt. `asks` are the rules that ask, in
 * order. `finished` is what files and results hold in the end, and `models` what agents ran on.
 */
const WORKFLOWS = {
  "layered-harness": ({ read, write, shell, start }) => ({
    scripts: {
      main: [read("src/app.js"), { ...start("worker", "write_set: src/"), after: TRIAGE }, write("NEWS.md", "It adds.\n"), shell("git status")],
      worker: [write("src/add.js", ADD), { say: REPORT }],
    },
    told: { main: "[triage] type | tier", worker: "Do the one slice of work" },
    asks: [],
    models: { worker: /haiku/ },
    finished: { files: { "src/add.js": ADD, "NEWS.md": "It adds.\n" }, results: { main: /Summary: It adds/ } },
  }),

  "specialist-team": ({ search, read, write, start }) => ({
    scripts: {
      main: [start("plan"), start("engineer"), start("critic")],
      plan: [read("src/app.js")],
      engineer: [start("explore"), write("src/add.js", ADD)],
      explore: [search("version")],
      critic: [search("exports")],
    },
    told: {
      main: "follows the specialist-team workflow",
      plan: "Plan the change, and do not make it",
      engineer: "Design, write and test the code",
      explore: "answer with paths and lines",
      critic: "Only if you have no search tool",
    },
    asks: [],
    finished: { files: { "src/add.js": ADD }, results: { critic: /a \+ b/ } },
  }),

  "orchestrated-plan": ({ read, write, edit, shell, start, approved }) => {
    const mark = (step, from, to) => edit("PLAN.md", `[${from}] ${step}`, `[${to}] ${step}`);
    const reviewed = (step) => [mark(step, " ", "review"), start("code-reviewer"), mark(step, "review", "x")];
    return {
      scripts: {
        main: [
          write("PLAN.md", "Status: draft\n- [ ] Add\n- [ ] News\n"),
          ...approved(edit("PLAN.md", "draft", "confirmed")),
          start("writer", "write_set: src/"),
          ...reviewed("Add"),
          ...approved(start("fast", "write_set: NEWS.md")),
          ...reviewed("News"),
          ...approved(shell("git add -A && git commit -m Add")),
        ],
        writer: [write("src/add.js", ADD)],
        fast: [write("NEWS.md", "It adds.\n")],
        "code-reviewer": [read("src/add.js"), { say: "It is right.\nVerdict: pass" }],
      },
      told: { main: "change that `[review]` to `[x]`", writer: "run no git command that writes", fast: "Make one small change", "code-reviewer": "a line of its own, `Verdict: pass`" },
      asks: ["plan.user-confirms", "plan.next-step", "plan.user-approves-git"],
      models: { writer: /haiku/, fast: /opus/, "code-reviewer": /opus/ },
      finished: { files: { "PLAN.md": "Status: confirmed\n- [x] Add\n- [x] News\n" }, results: { main: /create mode \d+ src\/add\.js/ } },
    };
  },

  "test-first": ({ read, write, shell, start, approved }) => ({
    scripts: {
      main: [
        ...["requirements", "specification", "test-design"].map((role) => start(role)),
        start("implementation", "", "scaffold"),
        start("test-execution", "", "red"),
        start("implementation"),
        start("test-execution", "", "green"),
        ...["documentation", "review"].map((role) => start(role)),
        ...approved(shell("git add -A && git commit -m Add")),
      ],
      requirements: [write("docs/requirements/add.md", "It adds.\n")],
      specification: [write("docs/spec/add.md", "add(1, 2) is 3.\n")],
      "test-design": [write("tests/add.test.js", 'require("node:assert").equal(require("../src/add.js").add(1, 2), 3);\n')],
      scaffold: [write("src/add.js", "exports.add = () => {};\n")],
      red: [shell("node --test"), write(".harness/runs/1/evidence.yaml", "- kind: test.unit.red-proof\n  status: passed\n")],
      implementation: [read("src/add.js"), write("src/add.js", ADD)],
      green: [shell("node --test")],
      documentation: [write("docs/add.md", "It adds.\n")],
      review: [shell("git status --short")],
    },
    told: {
      main: "follows the test-first workflow",
      requirements: "only docs/requirements/**",
      specification: "Write the contract and the test plan, only in",
      "test-design": "Do not run them",
      red: "node --test, ",
      implementation: "you may only create a scaffold",
      documentation: "Write the documentation, only in",
      review: "against the contract and the evidence",
    },
    asks: ["test-first.user-approves-git"],
    finished: { files: { "src/add.js": ADD }, results: { red: /fail 1/, green: /pass 1/, main: /create mode \d+ src\/add\.js/ } },
  }),
};

function prepare(t, client, preset) {
  const sandbox = new Sandbox(t);
  sandbox.write("../.agents/policy.toml", `include = ["preset:${preset}"]\n`);
  const pair = { lead: { provider: "anthropic", tier: "high" }, work: { provider: "anthropic", tier: "light" } };
  sandbox.write("../.agents/model-tiers.json", JSON.stringify({ routing: { pair } }));
  sandbox.write("../.gitconfig", "[user]\nname = dev\nemail = dev@example.com\n");
  sandbox.write("src/app.js", "exports.version = 1;\n");
  sandbox.commit("src");
  sandbox.hxHook("install", client.id);
  sandbox.hxHook("sync");
  // With no prompt to show, an ask is a refusal with a code. The user approves it, and the agent repeats the call.
  const approved = (call) => [call, (results) => (sandbox.approve(/\[approve: (\w+)\]/.exec(results.at(-1))[1]), call)];
  return { sandbox, tools: { ...client.tools(sandbox), approved } };
}

const stops = (sandbox) => sandbox.log().filter(({ verdict }) => verdict === "deny" || verdict === "ask");

for (const client of [CLAUDE_CODE, openCode(V2), openCode(V1)]) {
  describe(client.name, () => {
    for (const [preset, workflow] of Object.entries(WORKFLOWS)) {
      test(`${preset}: from request to finished work`, async (t) => {
        const { sandbox, tools } = prepare(t, client, preset);
        const { scripts, told, asks, finished, models = {} } = workflow(tools);
        const { model } = await client.run(sandbox, scripts);
        assert.deepEqual(stops(sandbox).map(({ rule }) => rule), asks, stops(sandbox).map(({ report }) => report).join("\n"));
        for (const { report } of stops(sandbox)) assert.match(report, /It needs the user's approval/);
        for (const [script, words] of Object.entries(told)) assert.ok(model.bodiesOf(script)[0]?.includes(words), `${script} is told`);
        for (const [script, family] of Object.entries(models)) assert.match(model.modelsOf(script).join(), family);
        for (const [file, text] of Object.entries(finished.files)) assert.equal(fs.readFileSync(path.join(sandbox.project, file), "utf8"), text);
        for (const [script, result] of Object.entries(finished.results)) assert.match(model.toolResultsOf(script).join("\n"), result);
      });
    }

    test("orchestrated-plan: a dispatch whose ask nobody answered holds no scope against another role", async (t) => {
      const { sandbox, tools } = prepare(t, client, "orchestrated-plan");
      const { read, edit, start, approved } = tools;
      sandbox.write("PLAN.md", "Status: confirmed\n- [review] One\n- [ ] Two\n");
      await client.run(sandbox, {
        main: [start("code-reviewer"), read("PLAN.md"), edit("PLAN.md", "[review]", "[x]"), start("writer", "write_set: src/"), ...approved(start("fast", "write_set: src/a.js"))],
        "code-reviewer": [{ say: "Verdict: pass" }],
        fast: [tools.write("src/a.js", ADD)],
      });
      assert.deepEqual(stops(sandbox).map(({ rule }) => rule), ["plan.next-step", "plan.next-step"]);
      assert.ok(sandbox.has("src/a.js"));
    });

    test("layered-harness: only the agent's own line of this turn counts", async (t) => {
      const { sandbox, tools } = prepare(t, client, "layered-harness");
      const { shell } = tools;
      const main = [shell(`echo '${TRIAGE}'`), shell("touch early"), { ...shell("touch declared"), after: TRIAGE }, { say: "Done." }, shell("touch next")];
      await client.run(sandbox, { main });
      await client.run(sandbox, { main }, ["--continue"]);
      assert.deepEqual(stops(sandbox).map(({ rule, action }) => [rule, action.shell]), ["touch early", "touch next"].map((shell) => ["harness.triage-first", shell]));
      assert.ok(sandbox.has("declared"));
    });

    test("layered-harness: a sub-agent is sent back once, and its parent reads the new answer", async (t) => {
      const { sandbox, tools } = prepare(t, client, "layered-harness");
      const { shell, start } = tools;
      const { model } = await client.run(sandbox, {
        main: ["mends", "persists"].map((script) => ({ ...start("worker", "write_set: src/", script), after: TRIAGE })),
        mends: [{ say: "It is done." }, shell("touch src/more"), { say: REPORT }],
        persists: [{ say: "It is done." }, { say: "It is still done." }, { say: REPORT }],
      });
      assert.deepEqual(stops(sandbox).map(({ rule }) => rule), ["harness.report", "harness.report"]);
      assert.ok(sandbox.has("src/more"));
      assert.match(model.textReadBy("mends"), /lacks one of its three parts/);
      const [mended, persisted] = model.toolResultsOf("main");
      assert.match(mended, /Summary: It adds/);
      assert.match(persisted, /It is still done/);
    });
  });
}
