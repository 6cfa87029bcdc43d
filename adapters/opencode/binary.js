// Asking the binary.

import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";

// `install` fills in the path, which is absolute or relative to the home folder.
const BINARY = resolve(homedir(), ".cargo/bin/hx-hook");
// Past the binary's own deadlines, so that its deny, which names the cause, comes first.
const TIMEOUT_MS = 10_000;
const LONGEST_REPLY = 128 << 20;
// For the rest of a response, which may hold further large calls.
const PATIENCE_MS = 120_000;
const WITHHELD = "hx-hook: the output is withheld, since it could not be checked for secrets:";

/**
 * @typedef {object} Answer
 * @property {"allow" | "rewrite" | "deny"} verdict
 * @property {string} [report]
 * @property {string} [tool] The tool to call instead.
 * @property {Fields} [input] The tool's whole new input.
 * @property {string} [model] A child's new model, as `provider/id#variant`.
 * @property {string} [ends] The caller is to be ended, and its parent told this.
 * @property {boolean} [wantsSaid] A rule needs what the agent has said, so the call is not judged yet.
 * @property {boolean} [sendsBack] The child that has ended is to go on, with the report.
 * @property {string[]} [briefing] What an agent is told from its start.
 * @property {any} [output] The result or error that was sent, with its secrets masked.
 *
 * @typedef {Record<string, any>} Fields One of the client's own objects.
 */

/**
 * A binary that is missing, hangs or crashes gives a deny. Waiting for it in place is cheaper
 * than setting up streams, and it hears of events in the order they happened.
 * @param {Fields} payload
 * @returns {Answer}
 */
function consult(payload) {
  try {
    const { status, signal, stdout, stderr, error } = spawnSync(BINARY, ["hook", "opencode"], {
      input: JSON.stringify(payload),
      encoding: "utf8",
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
      maxBuffer: LONGEST_REPLY,
    });
    // It may refuse before it has read everything, which is an error too.
    if (status === 2 && stderr) return { verdict: "deny", report: stderr.trim() };
    if (error) throw error;
    if (status !== 0) throw new Error(`it ended with ${status ?? signal}`);
    if (!stdout) return { verdict: "allow" };
    const answer = JSON.parse(stdout);
    if (!["allow", "rewrite", "deny"].includes(answer.verdict)) throw new Error("it gave no verdict");
    return answer;
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    const fix = "Ask the user to reinstall hx-hook and run `hx-hook install opencode`.";
    return { verdict: "deny", report: `hx-hook: deny guard.fault: ${BINARY} failed (${cause}). ${fix}` };
  }
}

/**
 * Consults on a call's output, which a deny withholds.
 * @param {Fields} payload
 * @returns {Answer}
 */
function screen(payload) {
  const answer = consult(payload);
  const report = answer.report?.replace(/^hx-hook: deny guard\.fault:/, WITHHELD).replace("The call was not judged.", "The call itself ran.");
  return { ...answer, report };
}

/**
 * Consults on a call, and fetches the agent's own words only if a rule needs them. The response that
 * makes the call may still be arriving.
 * @param {Fields} payload
 * @param {() => Promise<{ parts: Fields[], isArriving: boolean }>} [readTurn] The agent's parts since
 * the last prompt. A slash command's call has none, since the user makes it.
 */
async function consultOnCall(payload, readTurn) {
  const answer = consult({ ...payload, canTellSaid: Boolean(readTurn) });
  if (!answer.wantsSaid || !readTurn) return answer;
  for (const started = Date.now(); ; await setTimeout(10 + (Date.now() - started) / 10)) {
    const { parts, isArriving } = await readTurn();
    if (!isArriving || Date.now() - started > PATIENCE_MS) return consult({ ...payload, said: wordsOf(parts) });
  }
}

/** @param {Fields[]} parts */
function wordsOf(parts) {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/**
 * Screens a call's result. A child that a rule sends back works on first, and its new answer counts.
 * @param {() => Fields} payload
 * @param {(report: string) => Promise<void>} sendBack Puts the new answer into the result.
 */
async function screenResult(payload, sendBack) {
  const answer = screen({ ...payload(), canSendBack: true });
  if (!answer.sendsBack) return answer;
  // If the child fails now, its first answer stands.
  await sendBack(`${answer.report}`).catch(() => {});
  return screen(payload());
}

/**
 * What stands in for a withheld result. It must not hide that the call has failed.
 * @param {Answer} answer
 * @param {Fields} [metadata]
 */
function withheld({ report }, metadata) {
  return typeof metadata?.exit === "number" ? `${report}\nExited with code ${metadata.exit}` : `${report}`;
}

export { consult, consultOnCall, screen, screenResult, withheld, wordsOf };
