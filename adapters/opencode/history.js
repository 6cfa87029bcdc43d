// Masking the messages that a request takes to the model.

import { screen, withheld } from "./binary.js";
import { Recent } from "./recent.js";
/** @import { Fields } from "./binary.js" */

// Added to a call's key when its error is hx-hook's own report, which needs no scan.
const DENIED = " denied";
// How the texts start that 2.x writes into a user's message, and where `run --file` adds a file.
const NOT_TYPED = /^(The following shell command was executed|<conversation-checkpoint>|\s*Attached (file|directory): )|\n\n<file name="/;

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

export { DENIED, History, changed, cleanRequest };
