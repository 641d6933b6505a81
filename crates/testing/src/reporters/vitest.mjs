// A reporter for Vitest that writes down how each file fared, for `canontra test`. Vitest's own JSON
// leaves out unhandled errors, which fail a run while every test passes.

import { writeFileSync } from "node:fs";

/** @typedef {{ mode: string, result?: { state: string }, tasks?: Task[] }} Task */
/** @typedef {Task & { filepath: string }} File */

/**
 * @param {Task} task
 * @returns {string[]}
 */
function outcomes({ mode, result, tasks }) {
  if (result?.state === "fail") return ["failed"];
  if (mode === "skip" || mode === "todo" || result?.state === "skip") return ["skipped"];
  if (result?.state !== "pass") return ["unfinished"];
  return tasks ? tasks.flatMap(outcomes) : ["passed"];
}

export default class Reporter {
  /**
   * Vitest 3 and later.
   * @param {{ task: File }[]} modules
   * @param {unknown[]} errors
   */
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  /**
   * @param {File[]} ran
   * @param {unknown[]} errors
   */
  onFinished(ran = [], errors = []) {
    const files = ran.flatMap((file) => outcomes(file).map((outcome) => ({ path: file.filepath, [outcome]: 1 })));
    const report = { files, stray_errors: errors.length, is_whole: true };
    writeFileSync(new URL("report.json", import.meta.url), JSON.stringify(report));
  }
}
