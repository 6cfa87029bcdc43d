// hx-hook's plugin for OpenCode 2.x and 1.x. `hx-hook install opencode` overwrites this file.
// It adds facts to the client's events, hands them to the binary and applies the answer.
// It is installed as one file: the modules follow one another, less the lines that link them.

import { server } from "./v1.js";
import { setup } from "./v2.js";

export default { id: "hx-hook", setup, server };
