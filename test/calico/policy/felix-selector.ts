// Calico's selectors, evaluated as they are read. It shares nothing with the library's parser.

type Labels = Record<string, string>;

const TOKEN = /'[^']*'|"[^"]*"|&&|\|\||[=!]=|(?:has|all|global)\(|(?:not in|starts with|ends with)\b|[\w./-]+|\S/g;

const COMPARISONS: Record<string, (actual: string | undefined, values: string[]) => boolean> = {
  '==': (actual, [value]) => actual === value,
  '!=': (actual, [value]) => actual !== value,
  'in': (actual, values) => values.includes(actual!),
  'not in': (actual, values) => !values.includes(actual!),
  'contains': (actual, [value]) => actual?.includes(value) === true,
  'starts with': (actual, [value]) => actual?.startsWith(value) === true,
  'ends with': (actual, [value]) => actual?.endsWith(value) === true,
};

export function felixSelects(selector: string, labels: Labels): boolean {
  const tokens = [...selector.match(TOKEN)!];
  const next = () => tokens.shift()!;
  const upTo = (closer: string) => tokens.splice(0, tokens.indexOf(closer) + 1).slice(0, -1);
  const joinedBy = (operator: string, operand: () => boolean) => {
    const results = [operand()];
    while (tokens[0] === operator && next()) results.push(operand());
    return results;
  };
  const either = (): boolean => joinedBy('||', () => !joinedBy('&&', term).includes(false)).includes(true);

  function term(): boolean {
    const first = next();
    if (first === '!') return !term();
    if (first === '(') {
      const inner = either();
      next();
      return inner;
    }
    if (first === 'has(') return Object.hasOwn(labels, upTo(')')[0]);
    if (first === 'all(' || first === 'global(') return next() === ')' && first === 'all(';
    const compare = COMPARISONS[next()];
    const quoted = tokens[0] === '{' ? upTo('}').filter((token) => /^['"]/.test(token)) : [next()];
    return compare(
      Object.hasOwn(labels, first) ? labels[first] : undefined,
      quoted.map((text) => text.slice(1, -1)),
    );
  }

  const result = either();
  if (tokens.length > 0) throw new Error(`cannot read the selector ${selector}`);
  return result;
}
