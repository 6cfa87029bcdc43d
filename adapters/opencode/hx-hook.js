// hx-hook's plugin for OpenCode 2.x and 1.x. `hx-hook install opencode` overwrites this file.
// It adds facts to the client's events, hands them to the binary and applies the answer.

import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";

// `install` fills in the path, which is absolute or relative to the home folder.
const BINARY = resolve(homedir(), ".cargo/bin/hx-hook");
// Past the binary's own deadlines, so that its deny, which names the cause, comes first.
const TIMEOUT_MS = 10_000;
const LONGEST_REPLY = 128 << 20;
const MOST_REMEMBERED = 1000;
// For the rest of a response, which may hold further large calls.
const PATIENCE_MS = 120_000;
const WITHHELD = "hx-hook: the output is withheld, since it could not be checked for secrets:";
// Added to a call's key when its error is hx-hook's own report, which needs no scan.
const DENIED = " denied";
// How the texts start that 2.x writes into a user's message, and where `run --file` adds a file.
const NOT_TYPED = /^(The following shell command was executed|<conversation-checkpoint>|\s*Attached (file|directory): )|\n\n<file name="/;

/**
 * @typedef {object} Answer
 * @property {"allow" | "rewrite" | "deny"} verdict
 * @property {string} [report]
 * @property {string} [tool] The tool to call instead.
 * @property {Fields} [input] The tool's whole new input.
 * @property {string} [model] A child's new model, as `provider/id#variant`.
 * @property {string} [ends] The caller is to be ended, and its parent told this.
 * @property {boolean} [wantsSaid] A rule needs what the agent has said, so the call is not judged yet.
 * @property {boolean} [sendsBack] The child that has ended is to go on, with the report.
 * @property {string[]} [briefing] What an agent is told from its start.
 * @property {any} [output] The result or error that was sent, with its secrets masked.
 *
 * @typedef {Record<string, any>} Fields One of the client's own objects.
 * @typedef {{ providerID: string, id?: string, modelID?: string, variant?: string }} Model
 */

/**
 * A binary that is missing, hangs or crashes gives a deny. Waiting for it in place is cheaper
 * than setting up streams, and it hears of events in the order they happened.
 * @param {Fields} payload
 * @returns {Answer}
 */
function consult(payload) {
  try {
    const { status, signal, stdout, stderr, error } = spawnSync(BINARY, ["hook", "opencode"], {
      input: JSON.stringify(payload),
      encoding: "utf8",
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
      maxBuffer: LONGEST_REPLY,
    });
    // It may refuse before it has read everything, which is an error too.
    if (status === 2 && stderr) return { verdict: "deny", report: stderr.trim() };
    if (error) throw error;
    if (status !== 0) throw new Error(`it ended with ${status ?? signal}`);
    if (!stdout) return { verdict: "allow" };
    const answer = JSON.parse(stdout);
    if (!["allow", "rewrite", "deny"].includes(answer.verdict)) throw new Error("it gave no verdict");
    return answer;
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    const fix = "Ask the user to reinstall hx-hook and run `hx-hook install opencode`.";
    return { verdict: "deny", report: `hx-hook: deny guard.fault: ${BINARY} failed (${cause}). ${fix}` };
  }
}

/**
 * Consults on a call's output, which a deny withholds.
 * @param {Fields} payload
 * @returns {Answer}
 */
function screen(payload) {
  const answer = consult(payload);
  const report = answer.report?.replace(/^hx-hook: deny guard\.fault:/, WITHHELD).replace("The call was not judged.", "The call itself ran.");
  return { ...answer, report };
}

/**
 * Consults on a call, and fetches the agent's own words only if a rule needs them. The response that
 * makes the call may still be arriving.
 * @param {Fields} payload
 * @param {() => Promise<{ parts: Fields[], isArriving: boolean }>} [readTurn] The agent's parts since
 * the last prompt. A slash command's call has none, since the user makes it.
 */
async function consultOnCall(payload, readTurn) {
  const answer = consult({ ...payload, canTellSaid: Boolean(readTurn) });
  if (!answer.wantsSaid || !readTurn) return answer;
  for (const started = Date.now(); ; await setTimeout(10 + (Date.now() - started) / 10)) {
    const { parts, isArriving } = await readTurn();
    if (!isArriving || Date.now() - started > PATIENCE_MS) return consult({ ...payload, said: wordsOf(parts) });
  }
}

/** @param {Fields[]} parts */
function wordsOf(parts) {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/**
 * Screens a call's result. A child that a rule sends back works on first, and its new answer counts.
 * @param {() => Fields} payload
 * @param {(report: string) => Promise<void>} sendBack Puts the new answer into the result.
 */
async function screenResult(payload, sendBack) {
  const answer = screen({ ...payload(), canSendBack: true });
  if (!answer.sendsBack) return answer;
  // If the child fails now, its first answer stands.
  await sendBack(`${answer.report}`).catch(() => {});
  return screen(payload());
}

/**
 * What stands in for a withheld result. It must not hide that the call has failed.
 * @param {Answer} answer
 * @param {Fields} [metadata]
 */
function withheld({ report }, metadata) {
  return typeof metadata?.exit === "number" ? `${report}\nExited with code ${metadata.exit}` : `${report}`;
}

/**
 * A map that drops its oldest entry when full, since the client may run for weeks.
 * @template T
 * @extends {Map<string, T>}
 */
class Recent extends Map {
  /**
   * @param {string} key
   * @param {T} value
   */
  set(key, value) {
    this.delete(key);
    if (this.size >= MOST_REMEMBERED) this.delete(this.keys().next().value ?? key);
    return super.set(key, value);
  }
}

/** What is known of each session, kept so that an ordinary call asks the client nothing. */
class Sessions {
  /** @type {Recent<string[]>} */
  #ancestors = new Recent();
  /** @type {Recent<{ agent?: string, model?: string }>} */
  #turns = new Recent();
  /** What each had used before its latest request. @type {Recent<Fields>} */
  #tokens = new Recent();

  /**
   * @param {string} cwd
   * @param {(id: string) => Promise<Fields>} get
   */
  constructor(cwd, get) {
    this.cwd = cwd;
    this.get = get;
  }

  /**
   * @param {string} id
   * @returns {Promise<string[]>} Nearest first.
   */
  async ancestors(id) {
    let ancestors = this.#ancestors.get(id);
    if (!ancestors) {
      const { parentID } = await this.get(id);
      ancestors = parentID ? [parentID, ...(await this.ancestors(parentID))] : [];
      this.#ancestors.set(id, ancestors);
    }
    return ancestors;
  }

  /**
   * @param {string} id
   * @param {{ agent?: string, model?: Model }} turn
   */
  noteTurn(id, { agent, model }) {
    this.#turns.set(id, { agent, model: reference(model) });
  }

  /** @param {string} id A session that is about to ask its model, or has stopped. */
  async noteTokens(id) {
    const record = await this.get(id).catch(() => undefined);
    if (record?.tokens) this.#tokens.set(id, record.tokens);
  }

  /** @param {string} id */
  async facts(id) {
    if (!this.#turns.has(id)) this.noteTurn(id, await this.get(id));
    const { agent, model } = this.#turns.get(id) ?? {};
    return { cwd: this.cwd, ancestors: await this.ancestors(id), agent, model, tokens: this.#tokens.get(id) };
  }

  /** @param {string} id A child, or a session that has started one, which has stopped working. */
  async reportIdle(id) {
    await this.noteTokens(id);
    consult({ type: "session.idle", properties: { sessionID: id }, ...(await this.facts(id)) });
  }
}

/** What each agent is told. It joins the system prompt of every request, so no compaction loses it. */
class Briefings {
  /** @type {Recent<{ agent?: string, parts: string[] }>} */
  #known = new Recent();

  /** @param {Sessions} sessions */
  constructor(sessions) {
    this.sessions = sessions;
  }

  /** @param {string} sessionID One with a new prompt, before which the policy may have changed. */
  forget(sessionID) {
    this.#known.delete(sessionID);
  }

  /**
   * @param {string} sessionID
   * @param {string[]} system The system prompt so far, which may hold a role's synced prompt.
   * @param {string} [named] The request's agent, if it tells.
   */
  async missing(sessionID, system, named) {
    const facts = await this.sessions.facts(sessionID);
    const agent = named ?? facts.agent;
    let known = this.#known.get(sessionID);
    if (!known || known.agent !== agent) {
      const { verdict, briefing = [] } = consult({ ...facts, agent, sessionID, briefing: true });
      known = { agent, parts: briefing };
      if (verdict === "allow") this.#known.set(sessionID, known);
    }
    return known.parts.filter((part) => !system.some((text) => text.includes(part))).join("\n\n");
  }
}

/** Masks what reaches a request with no event after a call. Each part is scanned only once. */
class History {
  /** By session and part: what replaces it, or `undefined` if it is clean. @type {Recent<Map<string, any>>} */
  #parts = new Recent();
  /** The calls whose results were screened as they came. @type {Recent<boolean>} */
  screened = new Recent();

  /** @param {(sessionID: string, tool: string) => Promise<Fields>} factsOf */
  constructor(factsOf) {
    this.factsOf = factsOf;
  }

  /**
   * @template T
   * @param {T} history A text, or a tool's result.
   * @param {{ sessionID: string, key: string, callKey?: string, tool?: string, input?: Fields }} source
   * @param {(text: string) => T} standIn Puts a text in the same shape.
   * @returns {Promise<T>}
   */
  async clean(history, { sessionID, key, callKey = "", tool = "message", input }, standIn) {
    const parts = this.#parts.get(sessionID) ?? new Map();
    this.#parts.set(sessionID, parts);
    if (this.screened.delete(callKey)) parts.set(key, undefined);
    if (!parts.has(key)) {
      const answer = screen({ ...(await this.factsOf(sessionID, tool)), sessionID, tool, input, history });
      if (answer.verdict === "deny") return standIn(withheld(answer));
      parts.set(key, typeof answer.output === "string" ? `${answer.output}\n${answer.report}` : answer.output);
    }
    return parts.get(key) ?? history;
  }
}

/**
 * A changed copy, since the original may be the client's own record.
 * @param {Fields} original
 * @param {Fields} changes
 * @returns {Fields}
 */
function changed(original, changes) {
  const isSame = Object.entries(changes).every(([key, value]) => original[key] === value);
  return isSame ? original : Object.assign(Object.create(Object.getPrototypeOf(original)), original, changes);
}

/**
 * Cleans the messages of a 2.x request. What the user typed and what the agent said stay.
 * @param {Fields} request
 * @param {History} history
 */
async function cleanRequest(request, history) {
  const { sessionID } = request;
  /** @type {Fields} */
  let previous = { content: [] };
  // Some providers give each call of a turn the same id.
  let results = 0;

  /**
   * @param {Fields} part
   * @param {number} at
   * @param {Fields} message
   */
  async function cleanPart(part, at, message) {
    if (part.type === "tool-result") {
      const { input } = previous.content.find((/** @type {Fields} */ { id }) => id === part.id) ?? {};
      const [callKey, isError] = [`${previous.id} ${part.id}`, part.result.type === "error"];
      const source = { sessionID, key: `${callKey} ${results++}`, callKey: isError ? callKey + DENIED : callKey, tool: part.name, input };
      const standIn = (/** @type {string} */ value) => ({ type: isError ? "error" : "text", value });
      return changed(part, { result: await history.clean(part.result, source, standIn) });
    }
    if (part.type !== "text") return part;
    // A notice, such as a background command's output, has no metadata.
    const start = message.metadata ? part.text.search(NOT_TYPED) : 0;
    if (start < 0) return part;
    const source = { sessionID, key: message.id ? `${message.id} ${at}` : part.text };
    return changed(part, { text: part.text.slice(0, start) + (await history.clean(part.text.slice(start), source, String)) });
  }

  const messages = [];
  for (const message of request.messages) {
    if (message.role === "assistant") [previous, results] = [message, 0];
    const content = [];
    const isOwn = message.role !== "user" && message.role !== "tool";
    for (const part of isOwn ? [] : message.content) content.push(await cleanPart(part, content.length, message));
    messages.push(content.every((part, at) => part === message.content[at]) ? message : changed(message, { content }));
  }
  request.messages = messages;
}

/** @param {Model} [model] */
function reference(model) {
  if (!model) return undefined;
  return `${model.providerID}/${model.id ?? model.modelID}${model.variant ? `#${model.variant}` : ""}`;
}

/** @param {string} reference */
function parseModel(reference) {
  const [name, variant] = reference.split("#");
  const [providerID, ...id] = name.split("/");
  return { providerID, id: id.join("/"), ...(variant && { variant }) };
}

/**
 * The entry point of 2.x.
 * @param {Fields} ctx
 */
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

/**
 * The fields that leave only `text` of a 1.x result.
 * @param {Fields} result
 * @param {string} text
 */
function emptied(result, text) {
  if (Array.isArray(result.content)) return { content: [{ type: "text", text }], structuredContent: undefined };
  return { output: text, metadata: {} };
}

/**
 * The entry point of 1.x.
 * @param {Fields} plugin
 */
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

export default { id: "hx-hook", setup, server };
