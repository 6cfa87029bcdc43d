// The hooks of OpenCode 1.x.

import { consult, consultOnCall, screenResult, withheld, wordsOf } from "./binary.js";
import { DENIED, History, changed } from "./history.js";
import { Recent } from "./recent.js";
import { Briefings, Sessions, parseModel, reference } from "./sessions.js";
/** @import { Fields } from "./binary.js" */
/** @import { Model } from "./sessions.js" */

/**
 * The fields that leave only `text` of a 1.x result.
 * @param {Fields} result
 * @param {string} text
 */
function emptied(result, text) {
  if (Array.isArray(result.content)) return { content: [{ type: "text", text }], structuredContent: undefined };
  return { output: text, metadata: {} };
}

/** @param {Fields} plugin */
async function server({ client, directory }) {
  const sessions = new Sessions(directory, async (id) => (await client.session.get({ path: { id } })).data ?? {});
  /** @type {Recent<string>} */
  const reports = new Recent();
  /** `task` takes no model, so its answer waits for the child's prompt. @type {Recent<Fields>} */
  const tasks = new Recent();
  /** @type {Recent<string | undefined>} */
  const caps = new Recent();
  /** Why each child was ended, since its parent only reads that it was cancelled. @type {Recent<string>} */
  const endings = new Recent();
  /** The sessions that have started a child since they were last idle. @type {Recent<boolean>} */
  const parents = new Recent();
  /** @type {string[]} */
  let servers = [];
  /** A call inside a script has the script's id before a slash. @param {Fields} input */
  const keyOf = ({ sessionID, callID }) => `${sessionID} ${callID?.split("/")[0]}`;
  const history = new History(async (id) => ({ ...(await sessions.facts(id)), servers }));
  const briefings = new Briefings(sessions);

  /**
   * What the user typed and what the agent said stay.
   * @param {Fields} part
   */
  async function cleanPart(part) {
    const { sessionID, id, tool, state } = part;
    if (part.type === "text" && part.synthetic) return changed(part, { text: await history.clean(part.text, { sessionID, key: id }, String) });
    if (part.type !== "tool") return part;
    /** @type {(text: any, field: string, callKey?: string) => Promise<any>} */
    const clean = async (text, field, callKey) => text && history.clean(text, { sessionID, key: `${id} ${field}`, callKey, tool, input: state.input }, String);
    if (state.status === "completed") return changed(part, { state: changed(state, { output: await clean(state.output, "output", keyOf(part)) }) });
    if (state.status !== "error") return part;
    // Of an interrupted command, the model gets what it had printed.
    const metadata = state.metadata && changed(state.metadata, { output: await clean(state.metadata.output, "printed") });
    const error = await clean(state.error, "error", keyOf(part) + DENIED);
    const ending = endings.get(state.metadata?.sessionId);
    return changed(part, { state: changed(state, { error: ending ? `${error}\n${ending}` : error, metadata }) });
  }

  /**
   * @param {Fields} input
   * @param {string} [report]
   */
  function addReport(input, report) {
    const earlier = reports.get(keyOf(input));
    if (report) reports.set(keyOf(input), earlier ? `${earlier}\n${report}` : report);
  }

  /**
   * @param {Fields} args
   * @param {Model} [actual] The child's model, once the client has settled it.
   */
  async function childFacts(args, actual) {
    const [agents, config] = await Promise.all([client.app.agents(), client.config.providers()]);
    const agent = agents.data.find((/** @type {Fields} */ { name }) => name === args.subagent_type);
    const models = config.data.providers.flatMap((/** @type {Fields} */ provider) =>
      Object.entries(provider.models).map(([id, model]) => [`${provider.id}/${id}`, Object.keys(model.variants ?? {})]),
    );
    const configured = agent?.model && { ...agent.model, variant: agent.variant };
    return { agentModel: reference(actual ?? configured), models: Object.fromEntries(models) };
  }

  /**
   * @param {Fields} input
   * @param {Fields} args
   * @param {Model} [childModel]
   */
  async function judge(input, args, childModel) {
    const child = input.tool === "task" ? await childFacts(args, childModel) : undefined;
    const payload = { ...(await sessions.facts(input.sessionID)), input, output: { args }, child, servers };
    const answer = await consultOnCall(payload, childModel ? undefined : () => readTurn(input));
    if (child) parents.set(input.sessionID, true);
    if (answer.ends) {
      endings.set(input.sessionID, answer.ends);
      // The abort waits for the very call that is being judged.
      client.session.abort({ path: { id: input.sessionID } }).catch(() => {});
    }
    addReport(input, answer.report);
    if (answer.verdict === "deny") history.screened.set(`${input.sessionID} ${input.callID}${DENIED}`, true);
    if (answer.verdict === "deny") throw new Error(answer.report);
    return answer;
  }

  /**
   * A text is stored only once it is whole.
   * @param {Fields} input A call.
   * @param {number} limit How many of the latest messages to fetch.
   * @returns {Promise<{ parts: Fields[], isArriving: boolean }>}
   */
  async function readTurn(input, limit = 16) {
    /** @type {{ info: Fields, parts: Fields[] }[]} */
    const messages = (await client.session.messages({ path: { id: input.sessionID }, query: { limit } })).data ?? [];
    const start = messages.findLastIndex(({ info, parts }) => info.role === "user" && parts.some((part) => part.type === "text" && !part.synthetic));
    if (start < 0 && messages.length === limit) return readTurn(input, limit * 4);
    const own = messages.slice(start + 1).filter(({ info }) => info.role === "assistant" && !info.summary);
    const latest = own.at(-1);
    const hasCall = latest?.parts.some(({ callID }) => callID === input.callID?.split("/")[0]);
    const isOpen = !hasCall || latest?.parts.some(({ type, time }) => type === "text" && !time?.end);
    return { parts: own.flatMap(({ parts }) => parts), isArriving: Boolean(latest && !latest.info.time.completed && isOpen) };
  }

  /**
   * @param {Fields} input The end of a call of `task`.
   * @param {Fields} output
   * @param {string} report
   */
  async function sendBack(input, output, report) {
    const { sessionId: id, model } = output.metadata;
    const body = { agent: input.args.subagent_type, model, parts: [{ type: "text", text: report, synthetic: true }] };
    const text = wordsOf((await client.session.prompt({ path: { id }, body })).data.parts);
    if (text) output.output = `<task id="${id}" state="completed">\n<task_result>\n${text}\n</task_result>\n</task>`;
  }

  /**
   * @param {string} parent
   * @param {Fields} message A child's prompt.
   * @param {string} prompt
   */
  async function capOf(parent, message, prompt) {
    const isItsTask = (/** @type {[string, Fields]} */ [, { input, args }]) =>
      input.sessionID === parent && args.subagent_type === message.agent && args.prompt === prompt;
    const [key, task] = [...tasks].findLast(isItsTask) ?? [""];
    tasks.delete(key);
    const input = task?.input ?? { tool: "task", sessionID: parent };
    const args = task?.args ?? { subagent_type: message.agent, prompt };
    return (task?.answer ?? (await judge(input, args, message.model))).model;
  }

  /**
   * No hook runs after a `task` that fails.
   * @param {Fields} event
   */
  async function hear({ type, properties: { sessionID, part } }) {
    if (type === "session.idle") {
      if (parents.delete(sessionID) || (await sessions.ancestors(sessionID)).length) await sessions.reportIdle(sessionID);
    } else if (type === "message.part.updated" && part.tool === "task" && part.state.status === "error") {
      if (part.state.error?.startsWith("hx-hook: deny")) return;
      const failure = { tool: "task", sessionID: part.sessionID, id: part.callID, status: "error" };
      consult({ ...(await sessions.facts(part.sessionID)), ...failure });
    }
  }

  return {
    async config(/** @type {Fields} */ config) {
      servers = Object.keys(config.mcp ?? {});
    },

    async "tool.execute.before"(/** @type {Fields} */ input, /** @type {Fields} */ { args }) {
      // Some providers use a call's id again.
      if (!input.callID.includes("/")) reports.delete(keyOf(input));
      // A slash command's own model shows only in the child's prompt, so it is judged there.
      const answer = input.tool === "task" && args.command ? undefined : await judge(input, args);
      if (input.tool === "task") tasks.set(keyOf(input), { input, args, answer });
      Object.assign(args, answer?.input);
    },

    async "tool.execute.after"(/** @type {Fields} */ input, /** @type {Fields | undefined} */ output) {
      const payload = { ...(await sessions.facts(input.sessionID)), input, output: output ?? {}, servers };
      const answer = await screenResult(() => payload, (report) => sendBack(input, payload.output, report));
      history.screened.set(keyOf(input), true);
      if (answer.verdict !== "deny") addReport(input, answer.report);
      addReport(input, endings.get(output?.metadata?.sessionId));
      if (output) Object.assign(output, answer.verdict === "deny" ? emptied(output, withheld(answer, output.metadata)) : answer.output);
      const text = reports.get(keyOf(input));
      if (!text || !output || input.callID.includes("/")) return;
      reports.delete(keyOf(input));
      if (Array.isArray(output.content)) output.content.push({ type: "text", text });
      else output.output += `\n${text}`;
    },

    async "experimental.chat.messages.transform"(/** @type {Fields} */ _, /** @type {Fields} */ { messages }) {
      for (const [at, message] of messages.entries()) {
        const parts = [];
        for (const part of message.parts) parts.push(await cleanPart(part));
        if (parts.some((part, at) => part !== message.parts[at])) messages[at] = { ...message, parts };
      }
    },

    async "experimental.chat.system.transform"(/** @type {Fields} */ { sessionID }, /** @type {Fields} */ { system }) {
      if (!sessionID || system[0]?.startsWith("You are a title generator")) return;
      const text = await briefings.missing(sessionID, system);
      if (text) system.push(text);
    },

    async "chat.message"(/** @type {Fields} */ { sessionID }, /** @type {Fields} */ { message, parts }) {
      briefings.forget(sessionID);
      const [parent] = await sessions.ancestors(sessionID);
      const written = parts.find((/** @type {Fields} */ part) => part.type === "text" && !part.synthetic);
      const isNotice = parts.length > 0 && parts.every((/** @type {Fields} */ part) => part.synthetic);
      if (parent && !isNotice) caps.set(sessionID, await capOf(parent, message, written?.text ?? ""));
      const cap = caps.get(sessionID);
      if (cap) {
        const { id: modelID, ...rest } = parseModel(cap);
        message.model = { modelID, ...rest };
      }
      sessions.noteTurn(sessionID, message);
      if (!parent && written) consult({ input: { sessionID }, output: { parts: [{ type: "text" }] }, cwd: directory, ancestors: [] });
    },

    async "chat.params"(/** @type {Fields} */ { sessionID }) {
      await sessions.noteTokens(sessionID);
    },

    async event(/** @type {Fields} */ { event }) {
      await hear(event).catch(() => {});
    },
  };
}

export { server };
