import assert from "node:assert/strict";
import { test } from "node:test";
import { Guard } from "../guard.js";

test("a binary that is missing, silent or talks nonsense gives an error, never an answer", async () => {
  for (const command of ["/nonexistent/claw-integrity", "true", "echo"]) {
    const guard = new Guard({ command, home: "/nonexistent" }, {});
    await assert.rejects(guard.ask({ event: "end", success: true }), command);
    await assert.rejects(guard.ask({ event: "end", success: true }), command);
  }
});
