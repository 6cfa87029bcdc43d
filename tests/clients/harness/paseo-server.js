// Usage: paseo-server.js RECORD_FILE
// Stands in for Paseo's MCP server, on stdio. It holds each call to the schema that a real daemon
// gave, and appends those that pass to RECORD_FILE.

import fs from "node:fs";
import readline from "node:readline";

import Ajv from "ajv";

const SCHEMAS = new URL("../../../fixtures/payloads/paseo/mcp-input-schemas.observed.json", import.meta.url);
const schemas = JSON.parse(fs.readFileSync(SCHEMAS, "utf8"));
const ajv = new Ajv({ strict: false });

function faultIn({ name, arguments: input }) {
  // The daemon is stricter than it says: it refuses unknown keys, and a provider with no model.
  if (!ajv.validate({ ...schemas[name], additionalProperties: false }, input)) return ajv.errorsText();
  if (name === "create_agent" && !/^[^/]+\/./.test(input.provider)) return "provider must be provider/model";
  // An alias is not in the daemon's catalogue, so it has no options of its own.
  const { thinkingOptionId, features } = input.settings ?? {};
  const needsCatalogue = thinkingOptionId === "off" || features?.fast_mode;
  if (needsCatalogue && /\/(fable|opus|sonnet|haiku)$/.test(input.provider)) return "the model has no such option";
  return undefined;
}

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "paseo", version: "0" },
  }),
  "tools/list": () => ({ tools: Object.entries(schemas).map(([name, inputSchema]) => ({ name, inputSchema })) }),
  "tools/call": (call) => {
    const fault = faultIn(call);
    if (!fault) fs.appendFileSync(process.argv[2], `${JSON.stringify([call.name, call.arguments])}\n`);
    return { isError: Boolean(fault), content: [{ type: "text", text: fault ?? "accepted" }] };
  },
};

for await (const line of readline.createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const outcome = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}
