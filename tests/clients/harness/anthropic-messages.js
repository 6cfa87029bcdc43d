// Anthropic's Messages API, as a protocol for the mock model.

export function decode(url, body) {
  if (url.split("?")[0] !== "/v1/messages") return undefined;
  const turns = body.messages.map(({ role, content }) => ({
    role,
    text: textOf(content),
    toolResults: blocksOf(content, "tool_result").map((result) => textOf(result.content)),
  }));
  return { model: body.model, turns };
}

export function encode({ model }, call, id, words = "done") {
  const usage = { input_tokens: 10, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage };
  const said = call?.after ? [ending(call.after)] : [];
  const blocks = call ? [...said, ...[call].flat().map((one, at) => toolUse(one, at ? `${id}_${at}` : id))] : [ending(words)];
  const { stop_reason } = blocks.at(-1);
  return [
    { type: "message_start", message },
    ...blocks.flatMap(({ block, delta }, index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join("");
}

const ending = (text) => ({
  block: { type: "text", text: "" },
  delta: { type: "text_delta", text },
  stop_reason: "end_turn",
});

function toolUse({ tool, input }, id) {
  return {
    block: { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} },
    delta: { type: "input_json_delta", partial_json: JSON.stringify(input) },
    stop_reason: "tool_use",
  };
}

function blocksOf(content = [], type) {
  const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
  return blocks.filter((block) => block.type === type);
}

function textOf(content) {
  return blocksOf(content, "text")
    .map((block) => block.text)
    .join("\n");
}
