// Usage: echo-server.js TOOL...
// An MCP server on stdio whose tools say that they were called. With a `file` in the input they
// return its text instead, as an error if the tool is named `fail`.

import fs from "node:fs";
import readline from "node:readline";

const tools = process.argv.slice(2).map((name) => ({ name, description: name, inputSchema: { type: "object" } }));

const METHODS = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "echo", version: "1" } }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name, arguments: { file } = {} }) => ({
    content: [{ type: "text", text: file ? fs.readFileSync(file, "utf8") : `called ${name}` }],
    ...(name === "fail" && { isError: true }),
  }),
};

for await (const line of readline.createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const answer = METHODS[method] ? { result: METHODS[method](params) } : { error: { code: -32601, message: "unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
