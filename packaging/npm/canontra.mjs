#!/usr/bin/env node
// Runs this platform's program. The package holds the programs, so installing it runs no script and downloads nothing.
// @ts-check

import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

const platform = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "canontra.exe" : "canontra";
const program = fileURLToPath(new URL(`${platform}/${name}`, import.meta.url));

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => {
  console.error(`error: this package has no canontra that runs on ${platform}: ${error.message}`);
  process.exit(4);
});
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 4;
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
