// A model that follows scripts, whatever the API.
//
// `scripts` maps a name to the tool calls, `{ tool, input }`, that an agent makes one a turn
// before it says "done". An agent follows the script that its prompt names as `@@name`. A call may be
// a function of the results so far, and a last `{ say }` is said in place of "done".
// A step may also be a list of calls, which are made at once, or `{ fail: true }` for an API error.
// A call's `after` is said before it, in the same response.
// `pages` maps paths to HTML that is served beside the API.
//
// A `protocol` speaks one API:
//   decode(url, body) -> { model, turns: [{ role, text, toolResults }] }, or undefined if the
//                        request is not for a completion
//   encode(request, call, id, words) -> the event stream for a tool call, or for words without one

import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

// As with a real model, no id comes twice in a session that is resumed.
let responses = 0;

export class MockModel {
  #requests = [];
  /** Every request's whole body, as JSON. */
  bodies = [];
  #server = http.createServer((request, response) => {
    this.#serve(request, response).catch((error) => {
      // A client that is ended may be in the middle of a request.
      if (error.code !== "ECONNRESET") throw error;
    });
  });

  constructor(protocol, scripts, pages = {}) {
    this.protocol = protocol;
    this.scripts = scripts;
    this.pages = pages;
  }

  async listen(socket) {
    await once(this.#server.listen(socket), "listening");
  }

  async close() {
    this.#server.close().closeAllConnections();
    await once(this.#server, "close");
  }

  /** The distinct models that the API was asked for by the agent following `script`. */
  modelsOf(script) {
    return [...new Set(this.#requestsOf(script).map((request) => request.model))];
  }

  /** Likewise the efforts, for a protocol that decodes them. */
  effortsOf(script) {
    return [...new Set(this.#requestsOf(script).map((request) => request.effort))];
  }

  /** What that agent's tool calls returned, in order. */
  toolResultsOf(script) {
    return this.#requestsOf(script).at(-1)?.turns.flatMap((turn) => turn.toolResults) ?? [];
  }

  /** All the text that the client gave that agent, without its own turns. */
  textReadBy(script) {
    const turns = this.#requestsOf(script).flatMap((request) => request.turns);
    const read = turns.filter((turn) => turn.role !== "assistant");
    return read.flatMap((turn) => [turn.text, ...turn.toolResults]).join("\n");
  }

  /** How many requests that agent made. */
  requestCountOf(script) {
    return this.#requestsOf(script).length;
  }

  /** The whole body of each of that agent's requests, system prompt included. */
  bodiesOf(script) {
    return this.#requestsOf(script).map((request) => request.body);
  }

  /** Whether the last answer to that agent was "done". */
  hasEndedTurn(script) {
    const last = this.#requestsOf(script).at(-1);
    return last !== undefined && !this.scripts[script][placeInScript(last.turns).step];
  }

  #requestsOf(script) {
    return this.#requests.filter((request) => request.script === script);
  }

  async #serve(incoming, response) {
    const body = incoming.method === "POST" ? await json(incoming) : undefined;
    if (body) this.bodies.push(JSON.stringify(body));
    const request = body && this.protocol.decode(incoming.url, body);
    if (!request) {
      const page = this.pages[incoming.url];
      response.writeHead(page ? 200 : 404, { "content-type": "text/html" }).end(page);
      return;
    }
    const { script, step } = placeInScript(request.turns);
    this.#requests.push({ ...request, script, body: this.bodies.at(-1) });
    const id = ++responses;
    const planned = this.scripts[script]?.[step];
    const call = typeof planned === "function" ? await planned(this.toolResultsOf(script)) : planned;
    if (call?.fail) {
      const error = { type: "invalid_request_error", message: "mock failure" };
      response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
      return;
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(this.protocol.encode(request, call?.say ? undefined : call, id, call?.say));
  }
}

// The first marker counts: a later one may be a child's prompt, quoted in a notice.
function placeInScript(turns) {
  const prompts = turns.filter((turn) => turn.role === "user").map((turn) => turn.text);
  return {
    script: /@@([\w-]+)/.exec(prompts.join("\n"))?.[1],
    step: turns.filter((turn) => turn.role === "assistant").length,
  };
}
