// The browser switch in the real OpenCode 2.x, with the real playwright-cli and Debian's Chromium.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { V2, runOpenCode } from "./drivers/opencode.js";
import { MODEL_URL, Sandbox } from "./harness/sandbox.js";

const PLAYWRIGHT_CLI = fileURLToPath(new URL("node_modules/@playwright/cli/playwright-cli.js", import.meta.url));
const PAGES = {
  "/form": "<title>The form</title><input aria-label=Name>",
  "/next": "<title>The next page</title>Arrived",
};

// The desktop app adds this rule when it attaches. Without the app, every browser call then fails.
const SHOW_BROWSER_TOOLS = `export default {
  id: "show-browser-tools",
  setup: (ctx) => ctx.session.hook("prompt", ({ sessionID }) =>
    ctx.session.update({ sessionID, permissions: [{ action: "browser", resource: "*", effect: "allow" }] })).then(() => {}),
};`;

function withBrowser(t) {
  const sandbox = new Sandbox(t);
  sandbox.hxHook("install", "opencode");
  sandbox.write(path.join(sandbox.home, ".config/opencode/plugins/show-browser-tools.js"), SHOW_BROWSER_TOOLS);
  const programs = path.dirname(sandbox.hookBinary);
  fs.symlinkSync(PLAYWRIGHT_CLI, path.join(programs, "playwright-cli"));
  fs.symlinkSync(process.execPath, path.join(programs, "node"));
  const launchOptions = { executablePath: "/usr/bin/chromium", chromiumSandbox: false };
  sandbox.write(".playwright/cli.config.json", JSON.stringify({ browser: { browserName: "chromium", launchOptions } }));
  const env = { PATH: `${programs}:${sandbox.env.PATH}`, NO_UPDATE_NOTIFIER: "1" };
  return (scripts, args) => runOpenCode(V2, sandbox, scripts, { agents: { qa: {} }, pages: PAGES, env, args });
}

const tabID = "tab_00000000-0000-0000-0000-000000000000";
const execute = (code) => ({ tool: "execute", input: { code } });
const browser = (tool, input) => execute(`return await tools.browser.${tool}(${JSON.stringify(input)})`);

test("after a disconnect, a sub-agent's browser calls drive Chromium through playwright-cli", async (t) => {
  const text = "--it's $(not) run";
  const child = [
    browser("tabs.open", { url: `${MODEL_URL}/form` }),
    execute(`return await tools.browser.tabs.open({ url: '${MODEL_URL}/form' });`),
    browser("snapshot", { tabID }),
    (results) => browser("fill", { tabID, ref: /textbox "Name".*ref=(e\d+)/.exec(results[2])?.[1], text }),
    browser("evaluate", { tabID, script: "document.querySelector('input').value" }),
    browser("navigate", { tabID, url: `${MODEL_URL}/next` }),
    browser("wait", { tabID, condition: "text", text: "Arrived" }),
    browser("back", { tabID }),
    execute(`try { await tools.browser.reload({ tabID: "${tabID}" }) } catch { return "swallowed" }`),
    browser("lighthouse", { tabID }),
    V2.shell("playwright-cli close-all"),
    V2.shell("playwright-cli close"),
    browser("navigate", { tabID, url: `${MODEL_URL}/next` }),
  ];
  const { model } = await withBrowser(t)({ main: [V2.dispatch("qa", "child")], child });
  const results = model.toolResultsOf("child");
  const [failed, opened, , , value, navigated, waited, back, swallowed, audit, closedAll, closed, reopened] = results;

  assert.match(failed, /\[browser\.disconnected\][^]*hx-hook: deny browser\.switch/);
  const [, session] = /playwright-cli -s=(qa-\w+) open /.exec(failed);
  assert.match(opened, /Page Title: The form[^]*hx-hook: rewrite browser\.switch/);
  assert.ok(value.includes(JSON.stringify(text)), value);
  assert.match(navigated, /Page Title: The next page/);
  assert.doesNotMatch(waited, /Error|deny/);
  assert.match(back, /Page Title: The form/, "the session was not restarted");
  assert.match(swallowed, new RegExp(`^swallowed\\s*hx-hook: deny browser.switch.*playwright-cli -s=${session} reload`));
  assert.match(audit, /\[browser\.disconnected\]/);
  assert.doesNotMatch(audit, /hx-hook/);
  assert.match(closedAll, /hx-hook: deny browser\.close-others/);
  assert.match(closed, new RegExp(`'${session}' closed`));
  assert.match(reopened, /Page Title: The next page/);
});

test("the native browser gets another try once the user speaks", async (t) => {
  const run = withBrowser(t);
  const list = browser("tabs.list", {});
  const scripts = { main: [list, list, undefined, list] };
  await run(scripts);
  const { model } = await run(scripts, ["--continue", "again"]);
  const triedNative = model.toolResultsOf("main").map((result) => result.includes("[browser.disconnected]"));
  assert.deepEqual(triedNative, [true, false, true]);
});
