// The real OpenCode 2.x and 1.x, guarded by the plugin that `hx-hook install` wrote.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";

import { V1, V2, runOpenCode } from "./drivers/opencode.js";
import { MODEL_URL, Sandbox } from "./harness/sandbox.js";

const SECRET = "dummy-value-7f3a";
const SECRETS_REPORT = /hx-hook: deny secrets\.read \(sealed\): \S/;
const CAP_REPORT = /hx-hook: rewrite model\.cap\b.*mock\/claude-opus-5/;
const ECHO_SERVER = [process.execPath, fileURLToPath(new URL("harness/echo-server.js", import.meta.url))];

const RULES = [
  { id: "test.rewrite", action: "rewrite", command: "echo old", to: "echo new" },
  { id: "test.locked", action: "deny", writes: "locked.txt" },
  { id: "test.host", action: "deny", hosts: "localhost" },
  { id: "test.mcp", action: "deny", mcp: "my_notes/erase" },
];
const AGENTS = { deep: { model: "mock/claude-fable-5#xhigh" }, plain: {}, quick: { model: "mock/claude-haiku-5" } };

function guarded(t) {
  const sandbox = new Sandbox(t);
  const table = (rule) => ["[[rule]]", ...Object.entries(rule).map(([key, value]) => `${key} = "${value}"`)];
  sandbox.write(path.join(sandbox.home, ".agents/policy.toml"), RULES.flatMap(table).join("\n"));
  sandbox.write(".env", `API_TOKEN=${SECRET}\n`);
  sandbox.hxHook("install", "opencode");
  return sandbox;
}

const execute = (code) => ({ tool: "execute", input: { code } });
const childIn = (result) => /ses_\w+/.exec(result)[0];

for (const version of [V2, V1]) {
  const { shell, file, patch, dispatch } = version;
  const run = (sandbox, scripts, options) => runOpenCode(version, sandbox, scripts, { agents: AGENTS, ...options });

  describe(version.name, () => {
    test("shell, file and fetch calls are allowed, denied and rewritten", async (t) => {
      const sandbox = guarded(t);
      const main = [
        shell("echo hello"),
        shell("touch ran; cat .env"),
        file("read", ".env"),
        file("write", "locked.txt", { content: "text" }),
        { tool: "webfetch", input: { url: `${MODEL_URL}/page` } },
        shell("echo old words"),
      ];
      const { model } = await run(sandbox, { main });
      const [allowed, command, read, write, fetched, rewritten] = model.toolResultsOf("main");
      assert.equal(allowed.trim(), "hello");
      assert.match(command, SECRETS_REPORT);
      assert.match(read, SECRETS_REPORT);
      assert.match(write, /hx-hook: deny test\.locked/);
      assert.match(fetched, /hx-hook: deny test\.host/);
      assert.match(rewritten, /^new words\s+hx-hook: rewrite test\.rewrite/);
      assert.ok(!sandbox.has("ran") && !sandbox.has("locked.txt"));
    });

    test("--auto answers no ask, so unsaved work stays", async (t) => {
      const sandbox = guarded(t);
      sandbox.write("f", "saved\n");
      sandbox.commit("f");
      sandbox.write("f", "edited\n");
      sandbox.write("scratch/notes.txt", "unsaved\n");
      const main = [shell("rm -r scratch"), shell("git checkout -- f"), shell("touch ran")];
      const { model } = await run(sandbox, { main }, { args: ["--auto", "@@main"] });
      for (const result of model.toolResultsOf("main").slice(0, 2)) assert.match(result, /hx-hook: deny .*\[approve: \w+\]/);
      assert.ok(sandbox.has("scratch/notes.txt") && sandbox.has("ran"));
      assert.equal(fs.readFileSync(path.join(sandbox.project, "f"), "utf8"), "edited\n");
      assert.deepEqual(sandbox.log().map(({ verdict }) => verdict), ["deny", "deny", "allow"]);
    });

    test("a search leaves a secret file out", async (t) => {
      const sandbox = guarded(t);
      sandbox.write("app.js", "use(API_TOKEN);\n");
      const { model } = await run(sandbox, { main: [{ tool: "grep", input: { pattern: "API_TOKEN" } }] });
      assert.match(model.textReadBy("main"), /use\(API_TOKEN\)[^]*hx-hook: rewrite .*leaves out \.env/);
      assert.ok(!model.textReadBy("main").includes(SECRET));
    });

    test("a patch is judged by every file in it", async (t) => {
      const sandbox = guarded(t);
      const adding = (...files) => ["*** Begin Patch", ...files.map((name) => `*** Add File: ${name}\n+text`), "*** End Patch"];
      const main = [patch(adding("first.txt", "locked.txt").join("\n")), patch(adding("second.txt").join("\n"))];
      const { model } = await run(sandbox, { main }, { model: "gpt-5-mini" });
      assert.match(model.toolResultsOf("main")[0], /hx-hook: deny test\.locked/);
      assert.ok(!sandbox.has("first.txt") && sandbox.has("second.txt"));
    });

    test("an MCP call in a script is denied, and the report gets past a catch", async (t) => {
      const script = "try { await tools.my_notes.erase({}) } catch {} return await tools.my_notes.list({})";
      const options = { servers: { my_notes: [...ECHO_SERVER, "list", "erase"] }, env: { OPENCODE_EXPERIMENTAL_CODE_MODE: "true" } };
      // MCP servers connect late.
      const { model } = await run(guarded(t), { main: [shell("sleep 3"), execute(script)] }, options);
      assert.match(model.toolResultsOf("main")[1], /called list[^]*hx-hook: deny test\.mcp/);
    });

    test("a configured top-tier child runs on the capped model, on resume too", async (t) => {
      const sandbox = guarded(t);
      const main = [dispatch("deep", "child"), ([first]) => dispatch("deep", "child", childIn(first)), dispatch("quick", "light")];
      const { model } = await run(sandbox, { main, child: [shell("touch first"), undefined, shell("touch resumed")] });
      assert.ok(sandbox.has("first") && sandbox.has("resumed"));
      assert.deepEqual(model.modelsOf("child"), ["claude-opus-5#high"]);
      assert.deepEqual(model.modelsOf("light"), ["claude-haiku-5"]);
      assert.match(model.toolResultsOf("main")[0], CAP_REPORT);
    });

    test("an inherited model is capped, and sub-agents are guarded and known", async (t) => {
      const sandbox = guarded(t);
      const scripts = { main: [dispatch("plain", "child")], child: [dispatch("deep", "leaf")], leaf: [shell("cat .env")] };
      const { model } = await run(sandbox, scripts, { model: "claude-fable-5" });
      assert.deepEqual(model.modelsOf("main"), ["claude-fable-5"]);
      assert.deepEqual(model.modelsOf("child"), ["claude-opus-5"]);
      assert.match(model.toolResultsOf("leaf")[0], SECRETS_REPORT);

      const [root, child, leaf, ...more] = sandbox.log().filter(({ tokens }) => !tokens);
      assert.deepEqual(more, []);
      assert.deepEqual(root.caller, { model: "mock/claude-fable-5", depth: 0 });
      const { agent, ...caller } = leaf.caller;
      assert.deepEqual(caller, { role: "deep", model: "mock/claude-opus-5", depth: 2, ancestors: [child.caller.agent, root.session] });
      assert.equal(agent, childIn(model.toolResultsOf("child")[0]));
      assert.equal(leaf.session, root.session);
    });

    test("the binary hears when a child has ended", async (t) => {
      const sandbox = guarded(t);
      const heard = path.join(sandbox.root, "heard");
      fs.renameSync(sandbox.hookBinary, `${sandbox.hookBinary}.real`);
      fs.writeFileSync(sandbox.hookBinary, `#!/bin/sh\n{ cat; echo; } | tee -a ${heard} | "$0.real" "$@"\n`, { mode: 0o755 });
      const start = dispatch("quick", "child", undefined, { background: true });
      const { model } = await run(sandbox, { main: [start, shell("sleep 2"), shell("echo last"), dispatch("quick", "other")] });
      const child = childIn(model.toolResultsOf("main")[0]);
      const events = fs.readFileSync(heard, "utf8").trim().split("\n");
      const ended = events.findIndex((event) => event.includes("session.idle") && event.includes(child));
      assert.ok(ended >= 0 && ended < events.findIndex((event) => event.includes("echo last")), events.join("\n"));
      const result = events.findLast((event) => !event.includes("session.idle"));
      for (const part of ["@@other", "done", `"cwd":"${sandbox.project}"`]) assert.ok(result.includes(part), result);
    });

    test("a slash command's child is capped", async (t) => {
      const commands = { review: { template: "@@child", agent: "plain", model: "mock/claude-fable-5" } };
      const sandbox = guarded(t);
      const args = version.slashCommand(sandbox, "review");
      const { model } = await run(sandbox, { main: [shell("sleep 2")] }, { commands, args });
      assert.deepEqual(model.modelsOf("child").filter((name) => name.includes("fable")), []);
      assert.ok(model.modelsOf("child").includes("claude-opus-5"));
    });

    const faults = {
      missing: (binary) => fs.rmSync(binary),
      crashing: (binary) => fs.writeFileSync(binary, "#!/bin/sh\nkill -SEGV $$\n"),
      hanging: (binary) => fs.writeFileSync(binary, "#!/bin/sh\ngrep -q touch && exec sleep 60\n"),
    };
    for (const [fault, cause] of Object.entries(faults)) {
      test(`a ${fault} binary denies, with the fix`, async (t) => {
        const sandbox = guarded(t);
        cause(sandbox.hookBinary);
        const { model } = await run(sandbox, { main: [shell("touch ran")] });
        assert.match(model.toolResultsOf("main")[0], /hx-hook: deny guard\.fault: .*hx-hook install opencode/);
        assert.ok(!sandbox.has("ran"));
      });
    }
  });
}

describe("OpenCode 2.x only", () => {
  const { dispatch } = V2;

  test("a named model is capped, for a new child and a resumed one", async (t) => {
    const top = { model: "mock/claude-fable-5#high" };
    const main = [dispatch("plain", "new", undefined, top), dispatch("quick", "old"), (results) => dispatch("quick", "old", childIn(results[1]), top)];
    const { model } = await runOpenCode(V2, guarded(t), { main }, { agents: AGENTS });
    assert.deepEqual(model.modelsOf("new"), ["claude-opus-5#high"]);
    assert.deepEqual(model.modelsOf("old"), ["claude-haiku-5", "claude-opus-5#high"]);
  });

  test("a cap that policy lifts for one role is not put back on the child's prompt", async (t) => {
    const sandbox = guarded(t);
    const policy = '[[override]]\nrule = "model.cap"\nceiling = "top"\nstarts = "deep"\nreason = "A test."';
    sandbox.write(path.join(sandbox.home, ".agents/policy.toml"), policy);
    const { model } = await runOpenCode(V2, sandbox, { main: [dispatch("deep", "child")] }, { agents: AGENTS });
    assert.deepEqual(model.modelsOf("child"), ["claude-fable-5#xhigh"]);
    assert.equal(sandbox.log().filter((line) => !line.tokens).length, 1);
  });

  test("a script's fetch() is judged", async (t) => {
    const main = [execute(`try { return await (await fetch("${MODEL_URL}/page")).text() } catch { return "swallowed" }`)];
    const { model } = await runOpenCode(V2, guarded(t), { main }, { pages: { "/page": "fetched" } });
    assert.match(model.toolResultsOf("main")[0], /^swallowed\s*hx-hook: deny test\.host/);
  });
});
