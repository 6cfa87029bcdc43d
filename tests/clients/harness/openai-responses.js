// OpenAI's Responses API, as a protocol for the mock model. A call's `input` is an object for a
// function, or text for a custom tool; `tool` may be `namespace.name`.

export function decode(url, body) {
  if (url !== "/v1/responses") return undefined;
  return { model: body.model, effort: body.reasoning?.effort, turns: body.input.map(turnOf) };
}

export function encode(_request, call, id) {
  const response = { id: `resp_${id}` };
  return [
    { type: "response.created", response },
    { type: "response.output_item.done", item: call ? itemFor(call, `call_${id}`) : DONE },
    { type: "response.completed", response: { ...response, usage: USAGE } },
  ]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join("");
}

const USAGE = { input_tokens: 10, output_tokens: 1, total_tokens: 11 };
const DONE = { type: "message", role: "assistant", content: [{ type: "output_text", text: "done" }] };

function itemFor({ tool, input }, call_id) {
  const [name, namespace] = tool.split(".").reverse();
  return typeof input === "string"
    ? { type: "custom_tool_call", call_id, name, input }
    : { type: "function_call", call_id, name, namespace, arguments: JSON.stringify(input) };
}

function turnOf(item) {
  const role = item.type?.endsWith("_call") ? "assistant" : (item.role ?? "user");
  return { role, text: textOf(item.content), toolResults: item.output ? [textOf(item.output)] : [] };
}

function textOf(content = "") {
  if (typeof content === "string") return content;
  return content.map((part) => part.text ?? part.encrypted_content ?? "").join("\n");
}
