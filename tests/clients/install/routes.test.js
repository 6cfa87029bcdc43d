// Each documented way to install, typed into an empty home, ends with the real Claude Code guarded.
// It needs `.ci/package target/dist` and `.ci/package-npm target/dist`, and makes two release builds.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";

import { CLAUDE, runClaude } from "../drivers/claude-code.js";
import { Sandbox } from "../harness/sandbox.js";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const [, VERSION] = /^version = "(.*)"$/m.exec(fs.readFileSync(path.join(ROOT, "Cargo.toml"), "utf8"));
const TARBALL = `hx-hook-${VERSION}.tgz`;

/** The line of a page that starts so. */
function documented(start, page = "README.md") {
  const line = fs.readFileSync(path.join(ROOT, page), "utf8").split("\n").find((line) => line.startsWith(start));
  assert.ok(line, `${page} has no line that starts with: ${start}`);
  return line;
}

/** Someone who has Claude Code and Node.js, whose npm runs no scripts and has no registry. */
class Newcomer {
  constructor(t) {
    this.sandbox = new Sandbox(t, { hasHook: false });
    const tools = path.join(this.sandbox.root, "tools");
    fs.mkdirSync(tools);
    fs.symlinkSync(CLAUDE, path.join(tools, "claude"));
    for (const name of ["node", "npm", "npx"]) {
      fs.symlinkSync(path.join(path.dirname(process.execPath), name), path.join(tools, name));
    }
    const prefix = this.inHome(".nvm/versions/node/current");
    this.env = {
      ...this.sandbox.env,
      PATH: [`${prefix}/bin`, this.inHome(".cargo/bin"), tools, this.sandbox.env.PATH].join(":"),
      npm_config_prefix: prefix,
      npm_config_ignore_scripts: "true",
      npm_config_offline: "true",
    };
  }

  inHome(file) {
    return path.join(this.sandbox.home, file);
  }

  async types(line, { cwd = this.sandbox.project, env = this.env } = {}) {
    const { stdout } = await promisify(execFile)("/bin/sh", ["-c", line], { cwd, env });
    return stdout;
  }

  /** With this machine's toolchain and the crates that it has fetched. */
  typesWithRust(line, cwd) {
    const { CARGO_HOME = path.join(os.homedir(), ".cargo"), RUSTUP_HOME = path.join(os.homedir(), ".rustup") } = process.env;
    const registry = this.inHome(".cargo/registry");
    fs.mkdirSync(path.dirname(registry), { recursive: true });
    if (!fs.existsSync(registry)) fs.symlinkSync(path.join(CARGO_HOME, "registry"), registry);
    const env = { ...process.env, ...this.sandbox.env, PATH: process.env.PATH, CARGO_HOME: this.inHome(".cargo"), RUSTUP_HOME };
    return this.types(line, { cwd, env });
  }

  downloadsTarball() {
    fs.copyFileSync(path.join(ROOT, "target/dist", TARBALL), path.join(this.sandbox.project, TARBALL));
  }

  async registers({ isFastest = true } = {}) {
    await assert.rejects(this.types("command -v cargo || command -v rustc"), "Rust is on PATH");
    const report = await this.types(documented("hx-hook install"));
    assert.match(report, /denies a probe/);
    assert.doesNotMatch(report, /another build|linked dynamically/);
    assert.equal(/built outside a clone/.test(report), !isFastest, report);
  }

  /** `binary` is in the home. */
  async isGuardedBy(binary) {
    const settings = JSON.parse(fs.readFileSync(this.inHome(".claude/settings.json"), "utf8"));
    assert.equal(settings.hooks.PreToolUse[0].hooks[0].command, `"$HOME/${binary}" hook claude-code`);
    assert.match(await this.types(`file ~/${binary}`), /ELF .* executable, .* statically linked/);

    this.sandbox.write(".env", "API_TOKEN=dummy-value-7f3a\n");
    const calls = ["touch denied; cat .env", "touch allowed"].map((command) => ({ tool: "Bash", input: { command } }));
    const run = await runClaude(this.sandbox, { main: calls });
    assert.match(run.model.textReadBy("main"), /hx-hook: deny secrets\.read/);
    assert.deepEqual([this.sandbox.has("denied"), this.sandbox.has("allowed")], [false, true]);
    await this.types("rm allowed");
  }
}

describe("from the npm tarball", () => {
  const COPY = ".local/share/hx-hook/bin/hx-hook";

  test("the guard outlives the global package", async (t) => {
    const user = new Newcomer(t);
    user.downloadsTarball();
    await user.types(documented("npm install"));
    await user.registers();
    await user.isGuardedBy(COPY);
    fs.rmSync(user.inHome(".nvm"), { recursive: true });
    await user.isGuardedBy(COPY);
  });

  test("the guard outlives npx's cache", async (t) => {
    const user = new Newcomer(t);
    user.downloadsTarball();
    await user.types(documented("npx ", "docs/install.md"));
    fs.rmSync(user.inHome(".npm/_npx"), { recursive: true });
    await user.isGuardedBy(COPY);
  });
});

// Most of a release build uses one core.
describe("from source", { concurrency: true }, () => {
  test("the packaged crate builds a static guard", async (t) => {
    const user = new Newcomer(t);
    await user.typesWithRust('cargo package --locked --no-verify --allow-dirty --target-dir "$TMPDIR"', ROOT);
    await user.types(`tar -xzf "$TMPDIR/package/hx-hook-${VERSION}.crate"`);
    const crate = path.join(user.sandbox.project, `hx-hook-${VERSION}`);
    await user.typesWithRust(documented("cargo install --locked --path"), crate);
    await user.registers();
    await user.isGuardedBy(".cargo/bin/hx-hook");
  });

  test("the last commit, fetched by its URL, builds a static guard", async (t) => {
    const user = new Newcomer(t);
    await user.typesWithRust(documented("cargo install --locked --git").replace("<url>", `"${pathToFileURL(ROOT)}"`));
    await user.registers({ isFastest: false });
    await user.isGuardedBy(".cargo/bin/hx-hook");
  });
});
