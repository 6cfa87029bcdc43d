// OpenAI's Chat Completions API, as a protocol for the mock model.

export function decode(url, body) {
  if (url.split("?")[0] !== "/v1/chat/completions") return undefined;
  const turns = body.messages.map(({ role, content }) =>
    role === "tool" ? { role, text: "", toolResults: [textOf(content)] } : { role, text: textOf(content), toolResults: [] },
  );
  const model = body.reasoning_effort ? `${body.model}#${body.reasoning_effort}` : body.model;
  return { model, turns };
}

export function encode({ model }, call, id, words = "done") {
  const toolCall = ({ tool, input }, index) => ({
    index,
    id: index ? `call_${id}_${index}` : `call_${id}`,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(input) },
  });
  const delta = call
    ? { role: "assistant", tool_calls: [call].flat().map(toolCall) }
    : { role: "assistant", content: words };
  const choices = [{ delta }, { delta: {}, finish_reason: call ? "tool_calls" : "stop" }];
  if (call?.after) choices.unshift({ delta: { role: "assistant", content: call.after } });
  const usage = { prompt_tokens: 10, completion_tokens: 1, total_tokens: 11 };
  const chunks = choices.map((choice) =>
    JSON.stringify({ id: `chat_${id}`, model, choices: [{ index: 0, ...choice }], ...(choice.finish_reason && { usage }) }),
  );
  return [...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
}

function textOf(content) {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "");
}
