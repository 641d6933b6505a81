// Compares Canontra's import edges with those that the TypeScript compiler resolves.
//
//   npm install && node imports.mjs path/to/devtools FOLDER...
//
// Nothing need be installed in a folder: its packages are shown to the compiler as links in `node_modules`.
// The exit status is 1 if Canontra lacks more than one in a hundred of the compiler's edges.

import { execFileSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import path from "node:path";
import ts from "typescript";

const CODE = /\.[cm]?[jt]sx?$/;

const [devtools = "devtools", ...folders] = process.argv.slice(2);
for (const folder of folders) compare(realpathSync(folder));

/** @param {string} root */
function compare(root) {
  /** @type {Record<string, string[]>} */
  const ours = JSON.parse(execFileSync(devtools, ["imports", root], { encoding: "utf8", maxBuffer: Infinity }));
  const packages = packagesIn(root);
  const host = linkedHost(root, packages);
  let [agreed, missing, extra, unbuilt, assets] = [0, 0, 0, 0, 0];
  for (const [file, found] of Object.entries(ours).filter(([file]) => CODE.test(file))) {
    const { edges, unresolved } = compilerEdges(path.join(root, file), host);
    const wanted = edges.map((target) => path.relative(root, target));
    // The packages of the tree that this file imports, and whose entry the compiler cannot find.
    const lost = unresolved.flatMap((specifier) => packages.get(packageName(specifier)) ?? []);
    for (const target of new Set([...wanted, ...found])) {
      if (target === file || target.startsWith("..")) continue;
      if (!found.includes(target)) {
        missing++;
        console.log(`missing: ${file} -> ${target}`);
      } else if (wanted.includes(target)) {
        agreed++;
      } else if (lost.some((folder) => path.join(root, target).startsWith(folder + path.sep))) {
        unbuilt++;
      } else if (CODE.test(target)) {
        extra++;
        console.log(`extra: ${file} -> ${target}`);
      } else {
        assets++;
      }
    }
  }
  console.log(`${root}: ${agreed} edges agree, ${missing} missing, ${extra} extra`);
  console.log(`  where the compiler finds nothing: ${unbuilt} into unbuilt packages, ${assets} to assets`);
  if (agreed === 0 || missing > (agreed + missing) / 100) process.exitCode = 1;
}

/**
 * @param {string} file
 * @param {ts.ModuleResolutionHost} host
 * @returns {{ edges: string[], unresolved: string[] }}
 */
function compilerEdges(file, host) {
  const options = optionsFor(path.dirname(file));
  const source = ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest);
  const edges = source.referencedFiles.map(({ fileName }) => ts.resolveTripleslashReference(fileName, file));
  /** @type {string[]} */
  const unresolved = [];
  /** @param {ts.Node} node */
  const visit = (node) => {
    const specifier = specifierOf(node);
    if (specifier && ts.isStringLiteralLike(specifier)) {
      const { resolvedModule } = ts.resolveModuleName(specifier.text, file, options, host);
      if (resolvedModule) edges.push(resolvedModule.resolvedFileName);
      else unresolved.push(specifier.text);
    }
    ts.forEachChild(node, visit);
  };
  visit(source);
  return { edges: edges.filter((edge) => host.fileExists(edge)), unresolved };
}

/**
 * @param {ts.Node} node
 * @returns {ts.Node | undefined}
 */
function specifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isExternalModuleReference(node)) return node.expression;
  if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) return node.argument.literal;
  if (!ts.isCallExpression(node)) return undefined;
  const callee = node.expression;
  const loads = callee.kind === ts.SyntaxKind.ImportKeyword || (ts.isIdentifier(callee) && callee.text === "require");
  return loads ? node.arguments[0] : undefined;
}

/**
 * The nearest config's options, with the most lenient way to resolve.
 * @param {string} folder
 * @returns {ts.CompilerOptions}
 */
function optionsFor(folder) {
  const config = ["tsconfig.json", "jsconfig.json"].flatMap(
    (it) => ts.findConfigFile(folder, ts.sys.fileExists, it) ?? [],
  );
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const options = config[0] === undefined ? {} : ts.getParsedCommandLineOfConfigFile(config[0], {}, host)?.options;
  const [module, moduleResolution] = [ts.ModuleKind.Preserve, ts.ModuleResolutionKind.Bundler];
  return { ...options, module, moduleResolution, allowJs: true, resolveJsonModule: true };
}

/**
 * The folder of each package, by name.
 * @param {string} root
 * @returns {Map<string, string>}
 */
function packagesIn(root) {
  const manifests = ts.sys.readDirectory(root, [".json"], ["**/node_modules"], ["**/package.json"]);
  return new Map(manifests.map((it) => [ts.readConfigFile(it, ts.sys.readFile).config?.name, path.dirname(it)]));
}

/** @param {string} specifier */
function packageName(specifier) {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}

/**
 * The file system as it would be after a workspace's install.
 * @param {string} root
 * @param {Map<string, string>} packages
 * @returns {ts.ModuleResolutionHost}
 */
function linkedHost(root, packages) {
  const links = path.join(root, "node_modules/");
  /** @param {string} file */
  const follow = (file) => {
    const name = file.startsWith(links) ? packageName(file.slice(links.length)) : "";
    const folder = packages.get(name);
    return folder === undefined ? file : path.join(folder, file.slice(links.length + name.length));
  };
  return {
    fileExists: (file) => ts.sys.fileExists(follow(file)),
    readFile: (file) => ts.sys.readFile(follow(file)),
    realpath: follow,
  };
}
