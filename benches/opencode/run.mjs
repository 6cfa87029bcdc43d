// Times the OpenCode plugin inside the real client, beside spawning an empty program from there.
//
// Usage: node benches/opencode/run.mjs [ROUNDS]
// It needs `cargo build --release` and `npm ci --prefix tests/clients --ignore-scripts`.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { V1, V2, runOpenCode } from "../../tests/clients/drivers/opencode.js";
import { Sandbox } from "../../tests/clients/harness/sandbox.js";

const ROUNDS = process.argv[2] ?? "500";
const STATIC_BUILD = ["-Copt-level=3", "-Cpanic=abort", "-Ctarget-feature=+crt-static", "-Crelocation-model=static"];

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * @param {typeof V1 | typeof V2} version
 * @returns {Promise<{ plugin: number, binary: number, empty: number }[]>} Milliseconds, a round each.
 */
async function measure(version) {
  const sandbox = new Sandbox({ after: (/** @type {() => void} */ clean) => process.on("exit", clean) });
  const [empty, results, measured] = ["empty", "results.json", "hx-hook.js"].map((name) => path.join(sandbox.root, name));
  execFileSync("rustc", [...STATIC_BUILD, "-o", empty, "-"], { input: "fn main() {}" });
  sandbox.hxHook("install", "opencode");
  const installed = path.join(sandbox.home, ".config/opencode/plugins/hx-hook.js");
  fs.renameSync(installed, measured);
  fs.copyFileSync(new URL("timer.js", import.meta.url), installed);

  const env = { BENCH: JSON.stringify({ rounds: Number(ROUNDS), measured, binary: sandbox.hookBinary, empty, results }) };
  const { model } = await runOpenCode(version, sandbox, { main: [version.shell("git status --short | head")] }, { env });
  if (!fs.existsSync(results)) throw new Error(`nothing was timed: ${model.toolResultsOf("main")}`);
  return JSON.parse(fs.readFileSync(results, "utf8"));
}

console.log(`Medians of ${ROUNDS} interleaved rounds, in ms. Differences are taken within each round.\n`);
console.log("| Client | Plugin | Bare hx-hook | Empty program | Plugin − empty | Plugin − bare |");
console.log("|---|--:|--:|--:|--:|--:|");
for (const version of [V2, V1]) {
  const rounds = await measure(version);
  const rows = rounds.map(({ plugin, binary, empty }) => [plugin, binary, empty, plugin - empty, plugin - binary]);
  const medians = rows[0].map((_, column) => median(rows.map((row) => row[column])).toFixed(2));
  console.log(`| ${[version.name, ...medians].join(" | ")} |`);
}
