// Drives the real OpenCode, 2.x or 1.x, headless.

import path from "node:path";
import { fileURLToPath } from "node:url";

import { MockModel } from "../harness/mock-model.js";
import * as chat from "../harness/openai-chat.js";
import { MODEL_URL } from "../harness/sandbox.js";

const ENV = { OPENCODE_DISABLE_AUTOUPDATE: "1", OPENCODE_DISABLE_MODELS_FETCH: "1" };
const CONNECTION = { baseURL: `${MODEL_URL}/v1`, apiKey: "dummy" };

/** The models of the provider `mock`, with their variants. A `gpt-5` gets the patch tool. */
const MODELS = {
  "claude-fable-5": ["high", "xhigh"],
  "claude-opus-5": ["low", "high"],
  "claude-haiku-5": [],
  "gpt-5-mini": [],
};

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

// The platform's own packages, which work without npm's install scripts.
const binaryOf = (name) => fileURLToPath(new URL(`../node_modules/${name}-linux-${process.arch}/bin/opencode`, import.meta.url));

/**
 * Each version's spelling of the same things. `agents` and `commands` are given as 2.x has them,
 * and `servers` maps an MCP server's name to its command.
 */
export const V2 = {
  name: "OpenCode 2.x",
  run: [binaryOf("@opencode/cli"), "run", "--standalone"],
  shell: (command) => ({ tool: "shell", input: { command } }),
  file: (tool, file, rest) => ({ tool, input: { path: file, ...rest } }),
  patch: (patchText) => ({ tool: "patch", input: { patchText } }),
  dispatch: (agent, script, sessionID, rest) => ({
    tool: "subagent",
    input: { agent, description: "Do a task", prompt: `@@${script}`, sessionID, ...rest },
  }),
  // `run` cannot send one, so a plugin does, through the API that the terminal uses.
  slashCommand(sandbox, name) {
    const send = `({ sessionID }) => ctx.session.command({ sessionID, name: "${name}", text: "" })`;
    const plugin = `export default { id: "slash", async setup(ctx) { await ctx.tool.hook("execute.before", ${send}); } };`;
    sandbox.write(path.join(sandbox.home, ".config/opencode/plugins/slash.js"), plugin);
    return ["@@main"];
  },
  config: ({ agents, commands, servers, depth = 2 }) => {
    const model = (variants) => ({ variants: variants.map((id) => ({ id, body: { reasoning_effort: id } })) });
    return {
      providers: { mock: { package: "aisdk:@ai-sdk/openai-compatible", settings: CONNECTION, models: mapValues(MODELS, model) } },
      agents: mapValues(agents, (agent) => ({ mode: "subagent", description: "For a test", ...agent })),
      commands: mapValues(commands, (command) => ({ subagent: true, ...command })),
      mcp: { servers: mapValues(servers, (command) => ({ type: "local", command })) },
      experimental: { subagent_depth: depth },
    };
  },
};

export const V1 = {
  name: "OpenCode 1.x",
  run: [binaryOf("opencode"), "run"],
  shell: (command) => ({ tool: "bash", input: { command } }),
  file: (tool, filePath, rest) => ({ tool, input: { filePath, ...rest } }),
  patch: (patchText) => ({ tool: "apply_patch", input: { patchText } }),
  dispatch: (subagent_type, script, task_id) => ({
    tool: "task",
    input: { subagent_type, description: "Do a task", prompt: `@@${script}`, task_id },
  }),
  slashCommand: (_, name) => ["--command", name],
  config: ({ agents, commands, servers }) => {
    const model = (variants) => ({ variants: Object.fromEntries(variants.map((id) => [id, { reasoningEffort: id }])) });
    const agent = (fields) => {
      const [model, variant] = fields.model?.split("#") ?? [];
      return { mode: "subagent", description: "For a test", permission: { task: "allow" }, model, variant };
    };
    return {
      provider: { mock: { npm: "@ai-sdk/openai-compatible", options: CONNECTION, models: mapValues(MODELS, model) } },
      agent: mapValues(agents, agent),
      command: mapValues(commands, (command) => ({ subtask: true, ...command })),
      mcp: mapValues(servers, (command) => ({ type: "local", command })),
      subagent_depth: 2,
    };
  },
};

/** Runs one session, whose first agent follows `scripts.main`. */
export async function runOpenCode(version, sandbox, scripts, options = {}) {
  const { model: mainModel = "claude-opus-5", agents = {}, commands = {}, servers = {} } = options;
  const { args = ["@@main"], env = {}, pages, onceConfigured } = options;
  const folder = path.join(sandbox.home, ".config/opencode");
  const config = { model: `mock/${mainModel}`, ...version.config({ agents, commands, servers, depth: options.depth }) };
  sandbox.write(path.join(folder, "opencode.json"), JSON.stringify(config));
  // Otherwise 1.x spends a minute trying to install its plugin types.
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  sandbox.write(path.join(folder, "package-lock.json"), JSON.stringify(lock));
  sandbox.write(path.join(folder, "node_modules/.keep"), "");

  onceConfigured?.(path.join(folder, "opencode.json"));

  const model = new MockModel(chat, scripts, pages);
  const command = [...version.run, "--title", "A test", ...args];
  const { stdout, stderr } = await sandbox.runClient({ command, env: { ...ENV, ...env }, model });
  return { model, output: stdout + stderr };
}
