// A plugin that loads hx-hook's, and repeats the first tool call's hooks with a clock running.

import { spawnSync } from "node:child_process";
import fs from "node:fs";

const WARM_UP_ROUNDS = 30;
const { rounds, measured, binary, empty, results } = JSON.parse(process.env.BENCH ?? "");

/**
 * The least that any plugin must do to hear from a program.
 * @param {string} program
 * @param {string} input
 */
function call(program, input) {
  return spawnSync(program, ["hook", "opencode"], { input });
}

/**
 * @param {() => Promise<unknown>} plugin Every hook that one tool call fires.
 * @param {object} event
 */
async function compare(plugin, event) {
  const input = JSON.stringify(event);
  const contenders = Object.entries({ plugin, binary: () => call(binary, input), empty: () => call(empty, input) });
  const timed = [];
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    /** @type {Record<string, number>} */
    const times = {};
    for (const turn of contenders.keys()) {
      const [name, contender] = contenders[(round + turn) % contenders.length];
      const start = performance.now();
      await contender();
      times[name] = performance.now() - start;
    }
    timed.push(times);
  }
  fs.writeFileSync(results, JSON.stringify(timed.slice(WARM_UP_ROUNDS)));
}

/** @param {Record<string, any>} ctx */
async function setup(ctx) {
  if (!ctx.tool?.hook) return;
  /** @type {Record<string, Function>} */
  const hooks = {};
  const hook = (/** @type {string} */ name, /** @type {Function} */ handler) => (hooks[name] = handler);
  await (await import(measured)).default.setup({ ...ctx, tool: { ...ctx.tool, hook }, permission: { hook } });
  await ctx.tool.hook("execute.before", (/** @type {Record<string, any>} */ event) => {
    const plugin = async () => {
      await hooks["execute.before"]({ ...event });
      await hooks.evaluate({ sessionID: event.sessionID, action: event.tool, source: event });
      await hooks["execute.after"]({ ...event, status: "completed", result: { content: [] } });
    };
    return compare(plugin, { ...event, cwd: ctx.location.directory });
  });
}

/** @param {Record<string, any>} context */
async function server(context) {
  const hooks = await (await import(measured)).default.server(context);
  return {
    ...hooks,
    "tool.execute.before"(/** @type {object} */ input, /** @type {object} */ output) {
      const plugin = async () => {
        await hooks["tool.execute.before"](input, output);
        await hooks["tool.execute.after"](input, { output: "" });
      };
      return compare(plugin, { input, output, cwd: context.directory });
    },
  };
}

export default { id: "timer", setup, server };
