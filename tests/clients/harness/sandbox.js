// A throw-away home and git project, in which programs run cut off from this machine's
// environment and network. Linux only.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const MODEL_PORT = 8787;
const TIME_LIMIT_MS = 120_000;
const RELAY = fileURLToPath(new URL("relay.js", import.meta.url));
const HOOK_BINARY = process.env.HX_HOOK_BIN || releaseBinary();

/** Where a client finds the mock model. Every run has its own loopback, so one port serves all. */
export const MODEL_URL = `http://127.0.0.1:${MODEL_PORT}`;

// The client runs as an ordinary user. The PID namespace ends whatever it leaves running.
const ISOLATE = [
  ...["--user", "--map-user=1000", "--map-group=1000", "--keep-caps"],
  ...["--net", "--pid", "--kill-child", "--mount-proc"],
  ...["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"],
];
const DROP_RIGHTS = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all"];

/** Inside a mount namespace, puts `folder` in place of /etc for the command that follows. */
const withEtc = (folder) => ["sh", "-c", 'mount --bind "$0" /etc && exec "$@"', folder];

function releaseBinary() {
  const tuple = execFileSync("rustc", ["--print", "host-tuple"], { encoding: "utf8" }).trim();
  return fileURLToPath(new URL(`../../../target/${tuple}/release/hx-hook`, import.meta.url));
}

export class Sandbox {
  /** Lasts as long as the test `t`. Unless `hasHook` is false, hx-hook lies where cargo would put it. */
  constructor(t, { hasHook = true } = {}) {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "hx-")));
    t.after(() => fs.rmSync(this.root, { recursive: true, force: true }));
    this.home = path.join(this.root, "home");
    this.project = path.join(this.home, "project");
    this.modelSocket = path.join(this.root, "model.sock");
    this.hookBinary = path.join(this.home, ".cargo/bin/hx-hook");
    this.env = {
      HOME: this.home,
      PATH: "/usr/bin:/bin",
      PWD: this.project,
      SHELL: "/bin/bash",
      TMPDIR: path.join(this.root, "tmp"),
    };
    for (const folder of [this.project, this.env.TMPDIR]) {
      fs.mkdirSync(folder, { recursive: true });
    }
    if (hasHook) fs.cpSync(HOOK_BINARY, this.hookBinary, { dereference: true });
    this.#prepare("git", ["init", "--quiet"]);
  }

  /** Runs the copy of hx-hook in this home, as its owner would. */
  hxHook(...args) {
    return this.#prepare(this.hookBinary, args);
  }

  /** The same as root with a strict umask. From then on the sandbox has an /etc of its own. */
  hxHookAsRoot(...args) {
    this.etc = path.join(this.root, "etc");
    this.write(path.join(this.etc, "passwd"), `dev:x:1000:1000::${this.home}:/bin/bash\n`);
    const command = ["sh", "-c", 'umask 077 && exec "$0" "$@"', this.hookBinary, ...args];
    return this.#prepare("unshare", ["--map-root-user", "--mount", ...withEtc(this.etc), ...command]);
  }

  /** Approves a refusal once, as a person does in a terminal of their own. */
  approve(code) {
    this.#confirm(`approve ${code}`);
  }

  /** Likewise for the project's policy. */
  trust() {
    this.#confirm("trust");
  }

  #confirm(words) {
    const command = ["script", "--quiet", "--return", "--command", `'${this.hookBinary}' ${words}`, "/dev/null"];
    execFileSync("unshare", [...ISOLATE, ...DROP_RIGHTS, ...command], { cwd: this.project, env: this.env, input: "y\n" });
  }

  /** `file` is relative to the project, unless it is absolute. */
  write(file, content) {
    const target = path.resolve(this.project, file);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, content);
  }

  commit(file) {
    this.#prepare("git", ["add", file]);
    this.#prepare("git", ["-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "--quiet", "--message=Save"]);
  }

  has(file) {
    return fs.existsSync(path.resolve(this.project, file));
  }

  /** The records in hx-hook's log, oldest first. */
  log() {
    const folder = path.join(this.home, ".local/state/hx-hook/log");
    // A hook may have made the file, and not yet written its line.
    const lines = fs.readdirSync(folder).flatMap((file) => fs.readFileSync(path.join(folder, file), "utf8").split("\n").slice(0, -1));
    return lines.map((line) => JSON.parse(line));
  }

  /**
   * Runs a client in the project. All that it can reach is `model`, at MODEL_URL.
   * `input` is a stream for its stdin, and `signal` ends it.
   */
  async runClient({ command, env, model, input, signal }) {
    const relay = [process.execPath, RELAY, String(MODEL_PORT), this.modelSocket];
    await model.listen(this.modelSocket);
    try {
      const etc = this.etc ? withEtc(this.etc) : [];
      const child = spawn("unshare", [...ISOLATE, ...etc, ...DROP_RIGHTS, ...relay, ...command], {
        cwd: this.project,
        env: { ...this.env, ...env },
        stdio: [input ? "pipe" : "ignore", "pipe", "pipe"],
        timeout: TIME_LIMIT_MS,
        killSignal: "SIGKILL",
      });
      input?.pipe(child.stdin).on("error", () => {});
      signal?.addEventListener("abort", () => child.kill("SIGKILL"));
      const ended = [text(child.stdout), text(child.stderr), once(child, "close")];
      const [stdout, stderr, [status]] = await Promise.all(ended);
      if (status === null && !signal?.aborted) throw new Error(`the client was killed:\n${stdout}${stderr}`);
      return { status, stdout, stderr };
    } finally {
      await model.close();
    }
  }

  #prepare(program, args) {
    return execFileSync(program, args, { cwd: this.project, env: this.env, encoding: "utf8" });
  }
}
