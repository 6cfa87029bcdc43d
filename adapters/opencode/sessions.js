// Each session's ancestors, agent, model, tokens and briefing.

import { consult } from "./binary.js";
import { Recent } from "./recent.js";
/** @import { Fields } from "./binary.js" */

/** @typedef {{ providerID: string, id?: string, modelID?: string, variant?: string }} Model */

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

export { Briefings, Sessions, parseModel, reference };
