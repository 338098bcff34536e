// gh speaks plain HTTP to github.com only through a Unix socket: this relays one to the simulator's port.
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const [socketPath, port] = process.argv.slice(2);
createServer((gh) => pipeline(gh, connect(Number(port), "127.0.0.1"), gh, () => {})).listen(socketPath);
