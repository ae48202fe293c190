// One `claw-integrity hook` process, which answers each line of JSON with a line of JSON.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** @import { Socket } from "node:net" */
/** @import { Message, Reply, RunContext, Settings } from "./types.js" */

/** Below the 15 s after which OpenClaw gives up on a hook without saying why. */
const TIMEOUT_MS = 14_000;

export class Guard {
  #child;
  /** @type {{ resolve(reply: Reply): void, reject(error: unknown): void }[]} */
  #waiting = [];
  /** @type {unknown} */
  #failure;

  /**
   * @param {Settings} settings
   * @param {RunContext} run
   */
  constructor(settings, run) {
    this.runId = run.runId;
    const options = [`--home=${settings.home}`, `--on-drift=${settings.onDrift ?? "block"}`];
    if (run.agentId) options.push(`--agent=${run.agentId}`);
    // Tells the binary which copy of OpenClaw is running, whatever a service's PATH holds.
    if (process.argv[1]) options.push(`--entry=${process.argv[1]}`);
    const child = spawn(settings.command, ["hook", "--protocol=1", ...options], { stdio: ["pipe", "pipe", "inherit"] });
    this.#child = child;

    child.on("error", (error) => this.#fail(error));
    child.on("close", (code, signal) => this.#fail(new Error(`it ended with ${signal ?? `code ${code}`}`)));
    child.stdin.on("error", (error) => this.#fail(error));
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive(line));
    // An idle guard must not keep OpenClaw alive. It finishes its bundle when its input closes.
    for (const handle of [child, child.stdin, child.stdout]) /** @type {Socket} */ (handle).unref();
  }

  /**
   * @param {Message} message
   * @returns {Promise<Reply>}
   */
  async ask(message) {
    if (this.#failure) throw this.#failure;
    // Half of a surrogate pair is valid in a JavaScript string, but not in UTF-8.
    const line = JSON.stringify(message, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
    const timer = setTimeout(() => this.#fail(new Error("it took too long")), TIMEOUT_MS);
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.push({ resolve, reject });
        this.#child.stdin.write(`${line}\n`);
      });
    } finally {
      clearTimeout(timer);
    }
  }

  close() {
    this.#child.stdin.end();
  }

  /** @param {string} line */
  #receive(line) {
    try {
      /** @type {Reply} */
      const reply = JSON.parse(line);
      if (!Array.isArray(reply.alerts)) throw new Error("its answer was not understood");
      this.#waiting.shift()?.resolve(reply);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#failure ??= error;
    this.#child.kill();
    for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
  }
}
