// The hooks of OpenCode 2.x.

import { consult, consultOnCall, screenResult, withheld, wordsOf } from "./binary.js";
import { DENIED, History, cleanRequest } from "./history.js";
import { Recent } from "./recent.js";
import { Briefings, Sessions, parseModel, reference } from "./sessions.js";
/** @import { Answer, Fields } from "./binary.js" */

/** @param {Fields} ctx */
async function setup(ctx) {
  // 1.x calls this too, with less in its context.
  if (!ctx.tool?.hook) return;
  const sessions = new Sessions(ctx.location.directory, (sessionID) => ctx.session.get({ sessionID }));
  /** @type {Recent<{ tool: string, input: Fields, sessionID: string, reports: Set<string> }>} */
  const running = new Recent();
  /** @type {Recent<string[]>} */
  const servers = new Recent();
  /** @type {Set<string>} */
  const watched = new Set();
  /** A call inside a script shares the script's key. @param {Fields} source */
  const keyOf = (source) => `${source.messageID} ${source.id}`;

  const factsOf = async (/** @type {string} */ id, /** @type {string} */ tool) => ({ ...(await sessions.facts(id)), servers: await serversOf(tool) });
  const history = new History(factsOf);
  const briefings = new Briefings(sessions);

  /** @param {string} tool */
  async function serversOf(tool) {
    if (tool.includes("_") && !servers.has(tool)) {
      const found = (await ctx.tool.list()).find((/** @type {Fields} */ { id }) => id === tool);
      servers.set(tool, found?.options?.namespace ? [found.options.namespace] : []);
    }
    return servers.get(tool);
  }

  /** @param {Fields} event A call of `subagent`. */
  async function childFacts({ sessionID, input }) {
    // The client refuses an unknown agent or session itself, in better words.
    const [agent, resumed, parent, standard, models] = await Promise.all([
      ctx.agent.get({ agentID: input?.agent }).catch(() => undefined),
      input?.sessionID && sessions.get(input.sessionID).catch(() => undefined),
      sessions.get(sessionID),
      ctx.model.default(),
      ctx.model.list(),
    ]);
    /** @param {Fields} model */
    const entry = ({ providerID, id, variants = [] }) => [
      reference({ providerID, id }),
      variants.map((/** @type {Fields} */ variant) => variant.id),
    ];
    return {
      agentModel: reference(agent?.data?.model),
      inheritedModel: reference(parent.model ?? standard.data),
      resumedAgent: resumed?.agent,
      resumedModel: resumed ? reference(resumed.model ?? standard.data) : undefined,
      models: Object.fromEntries(models.data.map(entry)),
    };
  }

  /** @param {Fields} event */
  async function judge(event) {
    const child = event.tool === "subagent" ? await childFacts(event) : undefined;
    const payload = { ...(await factsOf(event.sessionID, event.tool ?? "")), ...event, child };
    return consultOnCall(payload, event.id || event.source ? () => readTurn(event.sessionID) : undefined);
  }

  /** @param {string} sessionID */
  async function readTurn(sessionID) {
    /** @type {Fields[]} */
    const messages = await ctx.session.context({ sessionID });
    const own = messages.slice(messages.findLastIndex(({ type }) => type === "user") + 1).filter(({ type }) => type === "assistant");
    const time = own.at(-1)?.time;
    return { parts: own.flatMap(({ content }) => content), isArriving: time && !time.streamed && !time.completed, last: own.at(-1) };
  }

  /**
   * @param {Fields} event The end of a call of `subagent`.
   * @param {string} report
   */
  async function sendBack(event, report) {
    const { sessionID } = event.result.metadata;
    await ctx.session.synthetic({ sessionID, text: report, description: report, resume: true });
    await ctx.session.wait({ sessionID });
    const output = wordsOf((await readTurn(sessionID)).last?.content ?? []);
    const text = `<subagent sessionID="${sessionID}" state="completed">\n${output}\n</subagent>`;
    if (output) event.result = { ...event.result, output: { ...event.result.output, output }, content: [{ type: "text", text }] };
  }

  /**
   * A slash command starts a child with no tool call, so it is judged as one of its parent's.
   * @param {string} sessionID
   * @param {string} parent
   * @param {string} prompt
   */
  async function judgeCommandChild(sessionID, parent, prompt) {
    const { agent, model } = await sessions.get(sessionID);
    const input = { agent, prompt, model: reference(model ?? (await ctx.model.default()).data) };
    const answer = await judge({ tool: "subagent", sessionID: parent, input });
    const { report } = answer;
    if (report) await ctx.session.synthetic({ sessionID: parent, text: report, description: report, resume: false });
    if (answer.verdict === "deny") throw new Error(report);
    if (answer.model) await ctx.session.switchModel({ sessionID, model: parseModel(answer.model) });
  }

  /**
   * No tool result tells of the end of a child that fails or runs in the background, or of a
   * dispatch that is interrupted.
   * @param {string} sessionID
   */
  async function watch(sessionID) {
    if (watched.has(sessionID)) return;
    watched.add(sessionID);
    await ctx.session.wait({ sessionID }).catch(() => {});
    watched.delete(sessionID);
    await sessions.reportIdle(sessionID);
  }

  /**
   * The client itself only tells the parent that its child was cancelled.
   * @param {string} child
   * @param {string} text
   */
  async function end(child, text) {
    const [sessionID] = await sessions.ancestors(child);
    if (!sessionID) return;
    await ctx.session.synthetic({ sessionID, text, description: text, resume: false }).catch(() => {});
    // The interrupt waits for the very call that is being judged.
    ctx.session.interrupt({ sessionID: child }).catch(() => {});
  }

  await ctx.tool.hook("execute.before", async (/** @type {Fields} */ event) => {
    const { tool, input, sessionID } = event;
    const script = running.get(keyOf(event));
    const answer = await judge(event);
    if (answer.ends) await end(sessionID, answer.ends);
    if (tool === "subagent") void watch(sessionID).catch(() => {});
    // A script can catch the error, so its own result repeats the report.
    if (answer.report) script?.reports.add(answer.report);
    if (answer.verdict === "deny" && !script) history.screened.set(keyOf(event) + DENIED, true);
    if (answer.verdict === "deny") throw new Error(answer.report);
    event.tool = answer.tool ?? tool;
    event.input = answer.input ?? input;
    const reports = new Set(answer.report ? [answer.report] : []);
    if (!script) running.set(keyOf(event), { tool: event.tool, input, sessionID, reports });
  });

  await ctx.tool.hook("execute.after", async (/** @type {Fields} */ event) => {
    const call = running.get(keyOf(event));
    const error = event.status === "error" ? { message: event.error.message } : undefined;
    const facts = await factsOf(event.sessionID, event.tool);
    const answer = await screenResult(() => ({ ...facts, ...event, error }), (report) => sendBack(event, report));
    replaceOutput(event, answer);
    const reports = call?.reports ?? new Set();
    if (answer.report) reports.add(answer.report);
    if (call?.tool === "execute" && event.tool !== "execute") return;
    running.delete(keyOf(event));
    history.screened.set(keyOf(event), true);
    appendReports(event, [...reports]);
  });

  for (const name of ["context", "compaction"]) {
    await ctx.session.hook(name, (/** @type {Fields} */ request) => cleanRequest(request, history));
  }

  await ctx.session.hook("context", async (/** @type {Fields} */ { sessionID, system, agent }) => {
    const text = await briefings.missing(sessionID, system.map((/** @type {Fields} */ part) => part.text), agent);
    if (text) system.push({ type: "text", text });
  });

  await ctx.permission.hook("evaluate", async (/** @type {Fields} */ event) => {
    const script = event.action === "webfetch" && event.source && running.get(keyOf(event.source));
    if (script?.tool !== "execute") return;
    const { verdict, report } = await judge(event);
    if (report) script.reports.add(report);
    if (verdict === "deny") Object.assign(event, { effect: verdict, message: report });
  });

  await ctx.session.hook("model.request", async (/** @type {Fields} */ event) => {
    if (event.kind !== "primary") return;
    sessions.noteTurn(event.sessionID, event);
    await sessions.noteTokens(event.sessionID);
    if ((await sessions.ancestors(event.sessionID)).length) void watch(event.sessionID);
  });

  await ctx.session.hook("prompt", async (/** @type {Fields} */ { sessionID, prompt }) => {
    briefings.forget(sessionID);
    const ancestors = await sessions.ancestors(sessionID);
    const [parent] = ancestors;
    if (!parent) return void consult({ sessionID, prompt: {}, cwd: sessions.cwd, ancestors });
    const isJudged = [...running.values()].some(
      (call) => call.tool === "subagent" && call.sessionID === parent && `\n${prompt.text}`.endsWith(`\n${call.input.prompt}`),
    );
    // Any other prompt to a child is a person's, on a model of their own choice.
    if (!isJudged && prompt.text.startsWith("You are a subagent")) await judgeCommandChild(sessionID, parent, prompt.text);
  });
}

/**
 * Masks or withholds a 2.x result.
 * @param {Fields} event
 * @param {Answer} answer
 */
function replaceOutput(event, answer) {
  const text = answer.verdict === "deny" && withheld(answer, event.result?.metadata);
  if (!text && !answer.output) return;
  if (event.status === "error") event.error = new event.error.constructor(text ? { message: text } : answer.output);
  else event.result = text ? { output: text, content: [{ type: "text", text }] } : answer.output;
}

/**
 * Adds to a 2.x result the reports that it does not already hold.
 * @param {Fields} event
 * @param {string[]} reports
 */
function appendReports(event, reports) {
  if (!reports.length) return;
  const content = event.status === "error" ? event.error.message : (event.result.content ?? []);
  /** @type {Fields[]} */
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
  const text = reports.filter((report) => !parts.some((part) => part.text?.includes(report))).join("\n");
  if (!text) return;
  if (event.status === "error") event.error = new event.error.constructor({ message: `${content}\n${text}` });
  else event.result = { ...event.result, content: [...parts, { type: "text", text }] };
}

export { setup };
