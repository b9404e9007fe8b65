import * as fc from 'fast-check';
import { CalicoSelector } from '../../src';
import { PropPath } from '../../src/values/prop-path';
import { anySelector, namespaceSelector, selector } from '../../src/values/selector';
import { printSelector, SelectorTree, selects } from '../../src/values/selector-tree';

const propPath = new PropPath('prod/db', 'selector');
const parse = (text: unknown) => selector(text, propPath);
const RUNS = { seed: 20260101, numRuns: 1000 };

// The grammar's own words are legal labels, and its signs are legal in values.
const LABELS = ['a', 'b.c/d', 'in', 'not', 'has', 'all', 'contains', 'constructor'];
const VALUES = ['', 'x', 'xy', 'y x', "it's", 'say "x"', ') || all(', '&&', '}'];
const label = fc.constantFrom(...LABELS);
const value = fc.constantFrom(...VALUES);
const labelSets = fc.array(
  fc.array(fc.tuple(label, value)).map((pairs) => new Map(pairs)),
  { minLength: 10, maxLength: 10 },
);

const { tree: trees } = fc.letrec<{ tree: SelectorTree }>((tie) => ({
  tree: fc.oneof(
    { maxDepth: 5 },
    fc.oneof(
      fc.constant({ op: 'all' as const }),
      fc.record({ op: fc.constant('has' as const), label }),
      fc.record({ op: fc.constantFrom('==', '!=', 'contains', 'starts with', 'ends with'), label, value }),
      fc.record({ op: fc.constantFrom('in', 'not in'), label, values: fc.array(value, { maxLength: 3 }) }),
    ),
    fc.record({ op: fc.constant('!' as const), operand: tie('tree') }),
    fc.record({ op: fc.constantFrom('&&', '||'), operands: fc.array(tie('tree'), { minLength: 2, maxLength: 3 }) }),
  ),
}));

/** What a tree means, written apart from the library's own evaluation. */
function meaning(tree: SelectorTree, labels: Map<string, string>): boolean {
  if ('operand' in tree) return !meaning(tree.operand, labels);
  if ('operands' in tree) {
    return (
      tree.operands.filter((each) => meaning(each, labels)).length >= (tree.op === '&&' ? tree.operands.length : 1)
    );
  }
  if (!('label' in tree)) return true;
  const actual = labels.get(tree.label);
  if (actual === undefined) return tree.op === '!=' || tree.op === 'not in';
  if ('values' in tree) return tree.values.includes(actual) === (tree.op === 'in');
  if (!('value' in tree)) return true;
  const [first, last] = [actual.indexOf(tree.value), actual.lastIndexOf(tree.value)];
  const ends = last >= 0 && last + tree.value.length === actual.length;
  return {
    '==': actual === tree.value,
    '!=': actual !== tree.value,
    'contains': first >= 0,
    'starts with': first === 0,
    'ends with': ends,
  }[tree.op];
}

test('printing and then parsing a selector keeps its meaning', () => {
  fc.assert(
    fc.property(trees, labelSets, (tree, sets) => {
      const parsed = parse(printSelector(tree));
      expect(sets.map((labels) => selects(parsed.tree, Object.fromEntries(labels)))).toEqual(
        sets.map((labels) => meaning(tree, labels)),
      );
    }),
    RUNS,
  );
});

test('any input gives a selector that parses again, or an error that names the prop', () => {
  const piece = fc.constantFrom(
    '(',
    ')',
    '!',
    '&&',
    '||',
    '&',
    '==',
    '=',
    '!=',
    'has(',
    'all(',
    'global(',
    'in',
    'not',
    'starts',
    'with',
    '{',
    '}',
    '[',
    ',',
    ':',
    "'",
    '"',
    "'x'",
    'a',
    'and',
    ' ',
    '\n',
    '\\',
    '\0',
  );
  const damaged = fc
    .tuple(trees.map(printSelector), fc.nat(), fc.nat(3), piece)
    .map(([text, at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut));
  let accepted = 0;
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: piece, maxLength: 30 }), damaged), (text) => {
      let printed: string;
      try {
        printed = String(anySelector(text, propPath));
      } catch (error) {
        return expect((error as Error).message).toMatch(/^prod\/db: selector .*; /s);
      }
      accepted++;
      expect(String(anySelector(printed, propPath))).toBe(printed);
    }),
    { ...RUNS, numRuns: 5000 },
  );
  expect(accepted).toBeGreaterThan(50);
});

test.each([
  ['('.repeat(1_000_000), 'is longer than 8192 characters'],
  ['('.repeat(8000), 'column 33 ("(((((((((((((((("), brackets nest more than 32 deep'],
  ['!('.repeat(4000), 'nest more than 32 deep'],
  ['!'.repeat(8000), 'column 8001 (the end), expected a label'],
  [`a not${' '.repeat(8000)}x`, 'expected an operator'],
  [`${'a'.repeat(513)} == 'b'`, 'a label is longer than 512 characters'],
  ['a in ('.repeat(80), 'expected a set in braces'],
])('oversized input %# is refused', (text, problem) => {
  expect(() => parse(text)).toThrow(problem);
});

test.each([
  ["a == 'b' && !has(c)"],
  ['x in {"1","2",}', "x in {'1', '2'}"],
  ['x in {}'],
  ["!a == 'b'", "!(a == 'b')"],
  ["in == 'x'"],
  ['!!has( a )', 'has(a)'],
  ["a notin{'b'}||a startswith'c'&&a endswith 'd'", "a not in {'b'} || a starts with 'c' && a ends with 'd'"],
  ['(has(a) || has(b)) && all( )', '(has(a) || has(b)) && all()'],
  ["\n  a == 'b' &&\r\n\tc == 'd'\n", "a == 'b' && c == 'd'"],
  [`${'('.repeat(32)}has(a)${')'.repeat(32)}`, 'has(a)'],
])('%j is taken', (text, printed = text) => {
  expect(String(parse(text))).toBe(printed);
});

test.each([
  ['app=web', 4, "app == 'web'"],
  ["a = 'b'", 3, "a == 'b'"],
  ['a == b', 6, "a == 'b'"],
  ['app: web', 4, "app == 'web'"],
  ['app.kubernetes.io/name=web,tier!=db', 23, "app.kubernetes.io/name == 'web' && tier != 'db'"],
  ['a', 2, 'has(a)'],
  ['!canary', 8, '!has(canary)'],
  ["a in ('b')", 6, "a in {'b'}"],
  ['env notin (dev, test),tier', 11, "env not in {'dev', 'test'} && has(tier)"],
  ['has (a)', 5, 'has(a)'],
  ["a == 'b' and c == 'd'", 10, "a == 'b' && c == 'd'"],
  ["a == 'b' OR has(c)", 10, "a == 'b' || has(c)"],
  ["a == 'b', c == 'd'", 9, "a == 'b' && c == 'd'"],
  ['*', 1, 'all()'],
])('%j is refused at column %i, with %j as the fix', (text, column, fix) => {
  expect(() => parse(text)).toThrow(
    `prod/db: selector ${JSON.stringify(text)} is not a Calico selector: at column ${column} (`,
  );
  expect(() => parse(text)).toThrow(`; did you mean "${fix}"?`);
});

test.each<[unknown, string]>([
  ['()', 'at column 2 (")"), expected a label; write it like'],
  ["a == 'b", 'at column 6 ("\'b"), expected a value in quotes'],
  ["a inx {'b'}", 'at column 3'],
  ['has(a) &&\n  b = c', 'at line 2, column 5'],
  [' ', 'is empty, which Calico reads as everything; write "all()"'],
  [{ app: 'web' }, 'CalicoSelector.labels makes one from labels'],
  ['global()', 'uses global()'],
])('%j is refused', (text, problem) => {
  expect(() => parse(text)).toThrow(problem);
});

test("a namespace selector on the pods' namespace label is refused: its negation matches every namespace", () => {
  expect(() => namespaceSelector("projectcalico.org/namespace != 'kube-system'", propPath)).toThrow(
    'use projectcalico.org/name',
  );
});

describe('CalicoSelector', () => {
  test('writes each form, with brackets where they are needed', () => {
    const either = CalicoSelector.anyOf([CalicoSelector.has('a'), CalicoSelector.startsWith('b', 'x')]);
    expect([
      CalicoSelector.all(),
      CalicoSelector.labels({ tier: 'db', app: "it's" }),
      CalicoSelector.namespaces(['shop', 'web']),
      CalicoSelector.allOf([either, CalicoSelector.notIn('c', ['1'])]),
      CalicoSelector.noneOf([
        CalicoSelector.isIn('a', ['1', '2']),
        CalicoSelector.contains('b', 'x'),
        CalicoSelector.endsWith('b', 'y'),
      ]),
    ]).toEqual([
      'all()',
      "app == \"it's\" && tier == 'db'",
      "projectcalico.org/name in {'shop', 'web'}",
      "(has(a) || b starts with 'x') && c not in {'1'}",
      "!(a in {'1', '2'} || b contains 'x' || b ends with 'y')",
    ]);
  });

  test('no value changes what a selector means', () => {
    const quotable = fc.oneof(value, fc.string()).filter((text) => !(text.includes("'") && text.includes('"')));
    fc.assert(
      fc.property(quotable, (text) => {
        expect(anySelector(CalicoSelector.labels({ app: text }), propPath).tree).toEqual({
          op: '==',
          label: 'app',
          value: text,
        });
      }),
      RUNS,
    );
  });

  test.each<[() => string, string]>([
    [() => CalicoSelector.labels({}), 'CalicoSelector.labels: labels {} is empty, and would select everything'],
    [() => CalicoSelector.labels({ app: undefined as any }), 'labels.app is required'],
    [() => CalicoSelector.labels({ app: '\' || a != "' }), 'has both kinds of quote'],
    [() => CalicoSelector.labels({ app: 'a\nb' }), 'has a line break'],
    [() => CalicoSelector.has('a) || all('), 'is not a label'],
    [() => CalicoSelector.notIn('a', []), 'CalicoSelector.notIn: values [] is empty'],
    [() => CalicoSelector.allOf([]), 'is empty'],
    [() => CalicoSelector.startsWith('a', ''), 'part of every value'],
  ])('refusal %#', (make, problem) => {
    expect(make).toThrow(problem);
  });
});
