// Google's generateContent API, as a protocol for the mock model.

export function decode(url, body) {
  const model = /^\/v1beta\/models\/(.+):streamGenerateContent/.exec(url)?.[1];
  if (!model) return undefined;
  const turns = body.contents.map(({ role, parts }) => ({
    role: role === "model" ? "assistant" : role,
    text: parts.map((part) => part.text ?? "").join("\n"),
    toolResults: parts
      .filter((part) => part.functionResponse)
      .map((part) => Object.values(part.functionResponse.response).join("\n")),
  }));
  return { model, turns };
}

export function encode(_request, call) {
  const part = call ? { functionCall: { name: call.tool, args: call.input } } : { text: "done" };
  const candidate = { content: { role: "model", parts: [part] }, finishReason: "STOP" };
  return `data: ${JSON.stringify({ candidates: [candidate] })}\n\n`;
}
