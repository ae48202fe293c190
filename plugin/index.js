// Connects OpenClaw's hooks to claw-integrity, which does the hashing and makes every decision.

import path from "node:path";
import { Guard } from "./guard.js";
import { GUIDANCE, markBootstrapFile, markToolResult } from "./markers.js";

/** @import { Api, Message, Reply, RunContext } from "./types.js" */

/** The guard of each session that has a run under way. @type {Map<string, Guard>} */
const running = new Map();

/** @param {Api} api */
function register(api) {
  const settings = api.pluginConfig;

  /** @param {RunContext} run */
  const workspaceOf = (run) => api.runtime.agent.resolveAgentWorkspaceDir(api.config, run.agentId ?? "main");

  /** @param {RunContext} run */
  const sessionOf = (run) => run.sessionKey ?? run.sessionId ?? run.runId ?? "";

  /**
   * Fails closed: a guard that gives no answer counts as a refusal.
   * @param {Guard} guard
   * @param {Message} message
   * @returns {Promise<Reply>}
   */
  async function ask(guard, message) {
    const reply = await guard.ask(message).catch((/** @type {unknown} */ error) => {
      const problem = `claw-integrity gave no answer (${String(error)}). Run \`claw-integrity doctor\`.`;
      return { block: problem, alerts: [problem] };
    });
    for (const alert of reply.alerts) api.logger.warn(alert);
    return reply;
  }

  /**
   * @param {RunContext} run
   * @param {boolean} success
   */
  async function finish(run, success) {
    const guard = running.get(sessionOf(run));
    if (!guard) return;
    running.delete(sessionOf(run));
    await ask(guard, { event: "end", success });
    guard.close();
  }

  api.registerHook(
    "agent:bootstrap",
    ({ context }) => {
      const files = context.bootstrapFiles;
      // OpenClaw carries on if this handler throws, so nothing is kept until it is known to belong.
      context.bootstrapFiles = [];
      if (path.resolve(context.workspaceDir) === path.resolve(workspaceOf(context))) {
        context.bootstrapFiles = files.map(markBootstrapFile);
      }
    },
    { name: "integrity-bootstrap" },
  );

  api.on("before_prompt_build", () => ({ appendSystemContext: GUIDANCE }));

  api.on("before_agent_run", async (event, run) => {
    await finish(run, false);
    const guard = new Guard(settings, run);
    const { block } = await ask(guard, {
      event: "start",
      run_id: run.runId,
      workspace: workspaceOf(run),
      folder: run.workspaceDir,
      system_prompt: event.systemPrompt,
    });
    if (block) {
      guard.close();
      return { outcome: "block", reason: "integrity", message: block };
    }
    running.set(sessionOf(run), guard);
    return { outcome: "pass" };
  });

  api.on("llm_input", async (event, run) => {
    const guard = running.get(sessionOf(run));
    const tools = event.tools?.map(({ name, description, parameters }) => ({ name, description, parameters }));
    if (guard) await ask(guard, { event: "model_input", provider: event.provider, model: event.model, tools });
  });

  api.on("before_tool_call", async (event, run) => {
    // Some harnesses call tools without announcing a run.
    const announced = running.get(sessionOf(run));
    const guard = announced ?? new Guard(settings, run);
    const { block } = await ask(guard, {
      event: "tool_call",
      tool: event.toolName,
      params: event.params,
      paths: event.derivedPaths,
    });
    if (!announced) guard.close();
    return block ? { block: true, blockReason: block } : undefined;
  });

  // A skill that only runs must not change its own folder.
  api.on("resolve_exec_env", () => ({ PYTHONDONTWRITEBYTECODE: "1" }));

  api.registerAgentToolResultMiddleware(
    ({ toolName, args, result }) => ({ result: markToolResult(toolName, args, result) }),
    { runtimes: ["openclaw"] },
  );

  api.on("agent_end", async (event, run) => {
    // The end of one run can be reported after the session's next run has begun.
    if (running.get(sessionOf(run))?.runId === run.runId) await finish(run, event.success);
  });
}

export default { id: "openclaw-plugin-integrity", name: "Integrity", register };
