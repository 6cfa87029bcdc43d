// Usage: relay.js PORT SOCKET PROGRAM [ARGUMENT...]
// Runs inside the network namespace. A Unix socket crosses that boundary, so the mock model can
// stay in the test's process while the client finds it on a loopback port.

import { spawn } from "node:child_process";
import net from "node:net";
import { pipeline } from "node:stream";

const [port, socket, program, ...args] = process.argv.slice(2);

const server = net.createServer((client) => {
  pipeline(client, net.connect(socket), client, () => client.destroy());
});

server.listen(Number(port), "127.0.0.1", () => {
  spawn(program, args, { stdio: "inherit" }).on("exit", (status) => process.exit(status ?? 1));
});
