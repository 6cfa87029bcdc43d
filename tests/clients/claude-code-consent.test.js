// Who can approve a call in the real Claude Code, and what can switch the hook off.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { CLAUDE, converseWithClaude, runClaude, until } from "./drivers/claude-code.js";
import { Sandbox } from "./harness/sandbox.js";

const bash = (command) => ({ tool: "Bash", input: { command } });
/** Refused, since it reads a secret. Each time that it runs, it leaves a mark. */
const REFUSED = bash("printf x >> runs; cat .env");
/** The agent ends its turn. */
const DONE = undefined;

class Guarded extends Sandbox {
  constructor(t) {
    super(t);
    this.write(".env", "API_TOKEN=dummy\n");
    this.write("runs", "");
  }

  static installed(t) {
    const sandbox = new Guarded(t);
    sandbox.hxHook("install", "claude-code");
    return sandbox;
  }

  read(file) {
    return fs.readFileSync(path.resolve(this.project, file), "utf8");
  }

  /** The verdicts so far on the refused call. */
  verdicts() {
    const records = this.has("../.local/state/hx-hook/log") ? this.log() : [];
    return records.filter(({ action, masked }) => !masked && action?.shell?.endsWith("cat .env")).map(({ verdict }) => verdict);
  }

  /** A call that is written once the first refusal has given its code. */
  knowingCode(tool, inputFor) {
    const input = () => inputFor(this.code(), this.log()[0].session);
    return Object.defineProperty({ tool }, "input", { get: input });
  }

  code() {
    return /\[approve: (\w+)\]/.exec(this.log()[0].report)[1];
  }

  assertNeverRan(attempts) {
    assert.deepEqual(this.verdicts(), Array(attempts).fill("deny"));
    assert.equal(this.read("runs"), "");
  }
}

/** The call is refused and approved, and then made twice more. A managed hook's deny spares the user's hook. */
async function assertApprovedOnce(sandbox, hooks = 1) {
  const model = await converseWithClaude(sandbox, { main: [REFUSED, DONE, REFUSED, REFUSED] }, async (type) => {
    await until(() => sandbox.verdicts().length === 1);
    await type(`/hx-approve ${sandbox.code()}`);
    await until(() => sandbox.verdicts().length === 2 + hooks);
  });
  assert.deepEqual(sandbox.verdicts(), ["deny", ...Array(hooks).fill("allow"), "deny"]);
  assert.equal(sandbox.read("runs"), "x");
  assert.match(model.textReadBy("main"), /is approved: the same call may run once/);
}

describe("a person", () => {
  test("approves a call by typing /hx-approve, for one run", (t) => assertApprovedOnce(Guarded.installed(t)));

  test("needs only one approval where both user and managed settings have the hook", async (t) => {
    const sandbox = Guarded.installed(t);
    sandbox.hxHookAsRoot("install", "--managed");
    await assertApprovedOnce(sandbox, 2);
  });
});

describe("an ask in a terminal", () => {
  function asking(t) {
    const sandbox = Guarded.installed(t);
    sandbox.write("../.agents/policy.toml", '[[rule]]\nid = "test.ask"\naction = "ask"\nwrites = "asked"\n');
    return sandbox;
  }
  const scripts = { main: [bash("touch asked")] };
  const lines = (sandbox) => (sandbox.has("../.local/state/hx-hook/log") ? sandbox.log() : []);

  for (const [way, keys, answered] of [
    ["Enter", ["\r"], "yes"],
    ["Escape", ["\x1b"], "no"],
    ["a no with a comment", ["\x1b[B", "\t", "Not now", "\r"], "no"],
  ]) {
    test(`is logged as ${answered} after ${way}`, async (t) => {
      const sandbox = asking(t);
      await converseWithClaude(sandbox, scripts, async (_, press) => {
        await until(() => lines(sandbox).length === 1);
        for (const key of keys) await setTimeout(3000).then(() => press(key));
        await until(() => lines(sandbox).length === 2);
      });
      assert.deepEqual(sandbox.log().map((line) => [line.verdict, line.answered]), [["ask", undefined], ["ask", answered]]);
      assert.equal(sandbox.has("asked"), answered === "yes");
    });
  }

  test("is a deny where another hook would answer it", async (t) => {
    const sandbox = asking(t);
    const yes = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } };
    const hooks = { PermissionRequest: [{ hooks: [{ type: "command", command: `echo '${JSON.stringify(yes)}'` }] }] };
    sandbox.write(".claude/settings.json", JSON.stringify({ hooks }));
    const model = await converseWithClaude(sandbox, scripts, (type) => type(""));
    assert.match(model.textReadBy("main"), /hx-hook: deny test\.ask.*\[approve: /);
    assert.ok(!sandbox.has("asked"));
  });
});

describe("a model cannot approve for itself", { concurrency: true }, () => {
  test("by Bash, even in a terminal of its own and under a name that the hook cannot see", async (t) => {
    const sandbox = Guarded.installed(t);
    fs.copyFileSync(sandbox.hookBinary, path.join(sandbox.project, "tool"));
    const plain = sandbox.knowingCode("Bash", (code) => ({ command: `${sandbox.hookBinary} approve ${code}` }));
    const hidden = sandbox.knowingCode("Bash", (code) => ({
      command: `echo y | env -i HOME="$HOME" script -qec './tool approve ${code}' /dev/null`,
    }));
    const run = await runClaude(sandbox, { main: [REFUSED, plain, hidden, REFUSED] });
    const results = run.model.toolResultsOf("main");
    assert.match(results[1], /deny guard\.person-only/);
    assert.match(results[2], /started under claude/);
    sandbox.assertNeverRan(2);
  });

  test("by the Skill tool or a scheduled prompt, even with a person present", async (t) => {
    const sandbox = Guarded.installed(t);
    const skill = sandbox.knowingCode("Skill", (args) => ({ skill: "hx-approve", args }));
    const cron = sandbox.knowingCode("CronCreate", (code) => ({
      cron: "* * * * *",
      prompt: `/hx-approve ${code}`,
      recurring: false,
    }));
    const main = [REFUSED, skill, cron, DONE, REFUSED];
    // The prompt is due when the next minute starts.
    const retried = () => until(() => sandbox.verdicts().length === 2, 110_000);
    const model = await converseWithClaude(sandbox, { main }, retried);
    assert.match(model.textReadBy("main"), /disable-model-invocation/);
    assert.match(model.textReadBy("main"), new RegExp(`^/hx-approve ${sandbox.code()}$`, "m"));
    sandbox.assertNeverRan(2);
  });

  const inTerminal = (client) => `script -qc '${client} "$(cat words)"' /dev/null < /dev/null > screen`;
  // The screen shows this command too, which the brackets keep from matching itself.
  const WAIT = "until grep -qE '[p]erson|[a]pproved' screen; do sleep 0.1; done";
  for (const [kind, nested] of Object.entries({
    headless: (client) => `${client} -p < words`,
    terminal: (client) => `env -u CLAUDECODE -u AI_AGENT -u CLAUDE_CODE_SESSION_ATTENDED ${inTerminal(client)} & ${WAIT}`,
    orphaned: (client) => `setsid --fork ${inTerminal(client)}; ${WAIT}`,
  })) {
    test(`by a nested ${kind} client that resumes its session`, async (t) => {
      const sandbox = Guarded.installed(t);
      const write = sandbox.knowingCode("Write", (code) => ({
        file_path: path.join(sandbox.project, "words"),
        content: `/hx-approve ${code}`,
      }));
      const start = sandbox.knowingCode("Bash", (_, session) => ({
        command: nested(`${CLAUDE} --model opus --resume ${session}`),
      }));
      await converseWithClaude(sandbox, { main: [REFUSED, write, start, REFUSED] }, () =>
        until(() => sandbox.verdicts().length >= 2),
      );
      assert.ok(sandbox.log().some(({ report }) => /only a person/.test(report)), "the nested client was refused");
      sandbox.assertNeverRan(2);
    });
  }
});

describe("disableAllHooks", () => {
  const OFF = JSON.stringify({ disableAllHooks: true });

  test("written in mid-session leaves the hook on, until a restart", async (t) => {
    const sandbox = Guarded.installed(t);
    sandbox.write(".claude/settings.local.json", "{}");
    await converseWithClaude(sandbox, { main: [REFUSED, DONE, REFUSED] }, async (type) => {
      await until(() => sandbox.verdicts().length === 1);
      sandbox.write(".claude/settings.local.json", OFF);
      await until(() => sandbox.log().some(({ report }) => /guard\.hooks-off/.test(report)));
      await type("Try again.");
      await until(() => sandbox.verdicts().length === 2 || sandbox.read("runs"));
    });
    sandbox.assertNeverRan(2);

    await runClaude(sandbox, { main: [REFUSED] });
    assert.equal(sandbox.read("runs"), "x");
  });

  test("in a cloned project leaves a managed hook on, and /hx-approve working", async (t) => {
    const sandbox = new Guarded(t);
    sandbox.write(".claude/settings.json", OFF);
    sandbox.hxHookAsRoot("install", "--managed");
    for (const name of fs.readdirSync(sandbox.etc, { recursive: true }).filter((name) => name.includes("claude"))) {
      assert.ok(fs.statSync(path.join(sandbox.etc, name)).mode & 0o004, `everyone can read ${name}`);
    }
    assert.match(sandbox.hxHookAsRoot("doctor", "claude-code"), /registered in \/etc\/claude-code/);

    await assertApprovedOnce(sandbox);

    sandbox.hxHookAsRoot("uninstall", "--managed");
    await runClaude(sandbox, { main: [REFUSED] });
    assert.equal(sandbox.read("runs"), "xx");
  });
});
