// A reporter for `node --test` that writes down how each file fared, for `canontra test`.

import { resolve } from "node:path";

/** @typedef {{ name: string, file?: string, skip?: unknown, todo?: unknown, details?: { passed?: boolean, type?: string } }} Test */

/**
 * @param {AsyncIterable<{ type: string, data: Test }>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* report(events) {
  /** @type {Map<string, boolean>} */
  const processes = new Map();
  /** @type {Set<string>} */
  const withPasses = new Set();
  /** @type {Set<string>} */
  const withSkips = new Set();
  for await (const { type, data } of events) {
    if (type !== "test:complete" || data.file === undefined || data.details?.type === "suite") continue;
    // A test's `file` may be a helper that declared it, so only the event for a whole file gives the verdict.
    if (resolve(data.name) === data.file) processes.set(data.file, data.details?.passed === true);
    else (data.skip || data.todo ? withSkips : withPasses).add(data.file);
  }
  const files = [...processes].map(([path, passed]) => {
    if (!passed) return { path, failed: 1 };
    return withSkips.has(path) && !withPasses.has(path) ? { path, skipped: 1 } : { path, passed: 1 };
  });
  yield JSON.stringify({ files });
}
