import { readFileSync, statSync } from "node:fs";
import { CST, Lexer, parseDocument } from "yaml";

const MAX_BYTES = 2 ** 20;
const MAX_NESTING = 64;

/** The deepest nesting of brackets, or of dashes on one line, found without building the tree. */
function nesting(source: string): number {
  let depth = 0;
  let onLine = 0;
  let deepest = 0;
  for (const token of new Lexer().lex(source)) {
    const type = CST.tokenType(token);
    if (type === "flow-map-start" || type === "flow-seq-start") depth++;
    else if (type === "flow-map-end" || type === "flow-seq-end") depth--;
    else if (type === "seq-item-ind" || type === "explicit-key-ind") onLine++;
    else if (type === "newline") onLine = 0;
    deepest = Math.max(deepest, depth + onLine);
    if (deepest > MAX_NESTING) break;
  }
  return deepest;
}

/** Reads a YAML file of up to 1 MB. Every error names the file, and the line where there is one. */
export function readYamlFile(path: string): unknown {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(`${path}: there is no such file. Check the path.`);
  if (stats.size > MAX_BYTES) throw new Error(`${path}: has ${stats.size} bytes, and the limit is 1 MB. Split it.`);
  let source: string;
  try {
    // Pulumi's YAML reader ends a line at a lone CR too, and ours would not.
    source = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (cause) {
    if (!(cause instanceof TypeError)) throw cause;
    throw new Error(`${path}: is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
  if (nesting(source) > MAX_NESTING) throw new Error(`${path}: nests over ${MAX_NESTING} levels deep. Flatten it.`);

  const document = parseDocument(source, { merge: true });
  try {
    const [problem] = document.errors;
    if (problem) throw problem;
    return document.toJS({ maxAliasCount: 10_000 });
  } catch (cause) {
    throw new Error(`${path}: is not valid YAML. Correct it: ${(cause as Error).message.trim()}`, { cause });
  }
}
