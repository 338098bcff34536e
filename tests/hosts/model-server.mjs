// A scripted model on loopback. It speaks Anthropic Messages, OpenAI Responses and Gemini.
//
// A prompt holding "PLAY_<name>" starts the list of shell commands <name> in the JSON file $PLAYS. Each request after
// it is answered with a call of the next command, and with "done", or the list closing_words, once they run out.
// The shell command in $OUT/before-done, if there is one, runs once, just before that answer.
// While $OUT/api-error exists, every request is refused.
// Every request is appended to $OUT/requests.jsonl.
import { execSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const { OUT, PLAYS, MODEL_URL } = process.env;
const closingWords = () => JSON.parse(readFileSync(PLAYS, "utf8")).closing_words?.[0] ?? "done";
// Each host's shell tool, and the argument that takes the command.
const SHELLS = { Bash: "command", bash: "command", exec_command: "cmd", run_shell_command: "command" };

// A protocol's `read` gives the tools on offer, and the history as a flat list of {prompt} and {call} entries.
// Its `reply` gives the events that make a tool call or, without one, end the turn.
const anthropic = {
  path: "/messages",
  read: (body) => ({
    tools: body.tools ?? [],
    history: body.messages.flatMap(({ role, content }) =>
      (typeof content === "string" ? [{ text: content }] : content).map((block) => ({
        call: block.type === "tool_use",
        prompt: role === "user" && block.text,
      })),
    ),
  }),
  reply: (call, id, { model }) => [
    {
      type: "message_start",
      message: {
        id: `msg_${id}`,
        type: "message",
        role: "assistant",
        model,
        content: [],
        usage: { input_tokens: 10, output_tokens: 1 },
      },
    },
    {
      type: "content_block_start",
      index: 0,
      content_block: call
        ? { type: "tool_use", id: `toolu_${id}`, name: call.tool.name, input: {} }
        : { type: "text", text: "" },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: call
        ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
        : { type: "text_delta", text: closingWords() },
    },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ],
};

const responses = {
  path: "/responses",
  read: (body) => ({
    tools: [...(body.tools ?? []), ...body.input.flatMap((item) => item.tools ?? [])].flatMap((tool) =>
      tool.type === "namespace" ? tool.tools.map((inner) => ({ ...inner, namespace: tool.name })) : [tool],
    ),
    history: body.input.map((item) => ({
      call: item.type?.endsWith("_call"),
      prompt: item.role === "user" && JSON.stringify(item.content),
    })),
  }),
  reply: (call, id) => [
    { type: "response.created", response: { id: `resp_${id}` } },
    { type: "response.output_item.done", item: responseItem(call, id) },
    {
      type: "response.completed",
      response: { id: `resp_${id}`, usage: { input_tokens: 10, output_tokens: 1, total_tokens: 11 } },
    },
  ],
};

function responseItem(call, id) {
  if (!call) {
    return { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text: closingWords() }] };
  }
  const target = { call_id: `call_${id}`, name: call.tool.name, namespace: call.tool.namespace };
  return call.tool.type === "custom"
    ? { type: "custom_tool_call", ...target, input: call.input }
    : { type: "function_call", ...target, arguments: JSON.stringify(call.input) };
}

const gemini = {
  path: ":streamGenerateContent",
  read: (body) => ({
    tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []),
    history: body.contents.flatMap(({ role, parts }) =>
      parts.map((part) => ({ call: "functionCall" in part, prompt: role === "user" && part.text })),
    ),
  }),
  reply(call) {
    const part = call ? { functionCall: { name: call.tool.name, args: call.input } } : { text: closingWords() };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
};

function nextCommand(history) {
  const start = history.findLastIndex(({ prompt }) => prompt && /PLAY_\w/.test(prompt));
  if (start < 0) return undefined;
  const name = [...history[start].prompt.matchAll(/PLAY_(\w+)/g)].at(-1)[1];
  const callsMade = history.slice(start).filter(({ call }) => call).length;
  return JSON.parse(readFileSync(PLAYS, "utf8"))[name]?.[callsMade];
}

function beforeDone() {
  const path = `${OUT}/before-done`;
  if (!existsSync(path)) return;
  execSync(readFileSync(path, "utf8"));
  rmSync(path);
}

function nextCall({ tools, history }) {
  const command = nextCommand(history);
  if (!command) return tools.length > 0 ? beforeDone() : undefined;
  const [, kind, rest] = command.match(/^@(\w+) (.*)/s) ?? [];
  if (kind === "agent") return subagentCall(tools, rest);
  if (kind) return mcpCall(tools, kind, rest);
  const shell = tools.find(({ name }) => name in SHELLS);
  if (shell) return { tool: shell, input: { [SHELLS[shell.name]]: command } };
  // Codex's models call their tools from JavaScript, through one tool named exec.
  // Requests for titles and summaries offer no tool at all.
  const exec = tools.find(({ type, name }) => type === "custom" && name === "exec");
  return exec && { tool: exec, input: `text(await tools.exec_command(${JSON.stringify({ cmd: command })}))` };
}

// "@TOOL JSON" calls one of pr-tracker's MCP tools, under whatever name the host gives it.
function mcpCall(tools, name, input) {
  const pattern = new RegExp(`pr.tracker.*[_-]${name}$`);
  const tool = tools.find((tool) => pattern.test(`${tool.namespace}_${tool.name}`));
  if (tool) return { tool, input: JSON.parse(input) };
  const exec = tools.find(({ type, name }) => type === "custom" && name === "exec");
  const script = `text(await tools[ALL_TOOLS.find(({ name }) => ${pattern}.test(name)).name](${input}))`;
  return exec && { tool: exec, input: script };
}

// "@agent NAME" has a subagent of Claude Code's follow that play.
function subagentCall(tools, play) {
  const tool = tools.find(({ name }) => name === "Agent");
  return tool && { tool, input: { description: play, prompt: `PLAY_${play}`, subagent_type: "general-purpose" } };
}

let serial = 0;
const { port, hostname } = new URL(MODEL_URL);
createServer(async (request, response) => {
  const { pathname } = new URL(request.url, MODEL_URL);
  const protocol = [anthropic, responses, gemini].find(({ path }) => pathname.endsWith(path));
  // A host that exits may leave a request half sent.
  const body = protocol && (await json(request).catch(() => undefined));
  if (!body) return response.writeHead(404).end("{}");
  const id = ++serial;
  appendFileSync(`${OUT}/requests.jsonl`, JSON.stringify({ id, body }) + "\n");
  if (existsSync(`${OUT}/api-error`)) {
    const error = { type: "error", error: { type: "invalid_request_error", message: "scripted failure" } };
    return response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify(error));
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of protocol.reply(nextCall(protocol.read(body)), id, body)) {
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}).listen(Number(port), hostname);
