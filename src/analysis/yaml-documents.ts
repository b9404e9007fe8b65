import { readUnquoted } from '../values/yaml-scalar';

const MAX_DEPTH = 100;
/** How much the aliases of one text may add to it: one for each value, and one for each character of a string. */
const MAX_ALIAS_GROWTH = 5_000_000;
const MAX_REASON_LENGTH = 200;
const TEMPLATE_FIX = 'render the template first, as with `helm template`';

/** The documents of a YAML text. */
export interface YamlDocuments {
  readonly documents: readonly unknown[];
  /** The line, from 1, on which a document or an object with a `kind` or `metadata` starts. */
  readonly lines: ReadonlyMap<unknown, number>;
}

/** The part of js-yaml's parser state that its `listener` option documents. */
interface ParserState {
  readonly line: number;
  readonly kind: string | null;
  readonly anchor: string | null;
  readonly result: any;
}

/** Parses YAML or JSON as kubectl does. Of two equal keys the later one wins, as it does there. */
export function parseYaml(text: string, sourceName: string): YamlDocuments {
  checkCharacters(text, sourceName);
  // Each of several files that were joined into one may have brought a byte order mark.
  const cleanText = text.replace(/^\ufeff/gm, '');
  const { documents, lines, hasAnchors } = load(cleanText, sourceName);
  if (hasAnchors) checkAliases({ documents, lines }, text.length + MAX_ALIAS_GROWTH, sourceName);
  return { documents, lines };
}

function errorAt(sourceName: string, line: number, problem: string): Error {
  return new Error(`${sourceName}:${line}: ${problem}`);
}

function checkCharacters(text: string, sourceName: string): void {
  const found = /[\0\u0085\u2028\u2029]/.exec(text);
  if (!found) return;
  const line = text.slice(0, found.index).split('\n').length;
  if (found[0] === '\0') {
    const cause = "has NUL bytes, so it is binary or UTF-16, which Windows PowerShell's > writes";
    throw errorAt(sourceName, line, `${cause}; save it as UTF-8`);
  }
  const code = found[0].charCodeAt(0).toString(16).padStart(4, '0');
  const fix = `remove it, or write it as \\u${code} in double quotes`;
  throw errorAt(sourceName, line, `has the character U+${code}, which kubectl reads as a line break; ${fix}`);
}

function load(text: string, sourceName: string): YamlDocuments & { hasAnchors: boolean } {
  // Loaded only here, so that an app that reads no file starts without it.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const jsYaml = require('js-yaml');
  const lines = new Map<unknown, number>();
  const openLines: number[] = [];
  let hasAnchors = false;

  const listener = (event: 'open' | 'close', { line, kind, anchor, result }: ParserState): void => {
    if (event === 'open') {
      openLines.push(line + 1);
      return;
    }
    const startLine = openLines.pop()!;
    hasAnchors ||= anchor !== null;
    if (openLines.length === 0) lines.set(result, startLine);
    if (kind !== 'mapping') return;
    if (result.kind !== undefined || result.metadata !== undefined) lines.set(result, startLine);
    // `{{ .Values.name }}` is valid YAML: a map whose key is a map. js-yaml turns that key into this string.
    if (result['[object Object]'] !== undefined) {
      throw errorAt(sourceName, startLine, `has a map as a key, as {{ ... }} gives; ${TEMPLATE_FIX}`);
    }
  };

  const limits = { maxDepth: MAX_DEPTH, maxTotalMergeKeys: MAX_ALIAS_GROWTH };
  try {
    const documents = jsYaml.loadAll(text, { schema: kubectlSchema(jsYaml), json: true, listener, ...limits });
    return { documents, lines, hasAnchors };
  } catch (error) {
    throw error instanceof jsYaml.YAMLException ? syntaxError(error, text, sourceName) : error;
  }
}

function kubectlSchema({ FAILSAFE_SCHEMA, Type, types }: any): unknown {
  const unquoted = new Type('!unquoted', { kind: 'scalar', construct: readUnquoted });
  const tagged = (name: string): unknown =>
    new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', construct: (text: string) => readUnquoted(text ?? '~') });
  return FAILSAFE_SCHEMA.extend({
    implicit: [types.merge, unquoted],
    explicit: ['null', 'bool', 'int', 'float', 'timestamp'].map(tagged),
  });
}

function syntaxError({ reason, mark }: any, text: string, sourceName: string): Error {
  const line = mark.line + 1;
  if (reason.includes('maxDepth')) {
    return errorAt(sourceName, line, `nests deeper than the limit of ${MAX_DEPTH} levels`);
  }
  const nearbyText = text.slice(Math.max(0, mark.position - 200), mark.position + 200);
  const fix = nearbyText.includes('{{') ? `; ${TEMPLATE_FIX}` : '';
  return errorAt(sourceName, line, `cannot be read as YAML (${reason.slice(0, MAX_REASON_LENGTH)})${fix}`);
}

/** An alias shares its anchor's value, so a short text can stand for a huge or endless one. */
function checkAliases({ documents, lines }: YamlDocuments, maxSize: number, sourceName: string): void {
  let size = 0;
  const visit = (value: unknown, depth: number, outerLine: number): void => {
    size += typeof value === 'string' ? value.length || 1 : 1;
    if (size > maxSize) {
      const problem = `has aliases that add more than the limit of ${MAX_ALIAS_GROWTH} characters`;
      throw errorAt(sourceName, outerLine, `${problem}; write the values out`);
    }
    if (typeof value !== 'object' || value === null) return;
    const line = lines.get(value) ?? outerLine;
    if (depth > MAX_DEPTH) {
      const problem = `has an anchor that holds itself, or aliases that nest deeper than ${MAX_DEPTH} levels`;
      throw errorAt(sourceName, line, `${problem}; write the values out`);
    }
    for (const item of Object.values(value)) visit(item, depth + 1, line);
  };
  for (const document of documents) visit(document, 1, 1);
}
