const { compile } = require('./filter');
const { tokenize } = require('./tokens');

describe('tokens', () => {
  test('need no spaces between them', () => {
    expect(tokenize(' !a-1/*|"b c"\t').map(({ kind, text }) => `${kind}:${text}`)).toEqual([
      'sign:!',
      'word:a-1/*',
      'sign:|',
      'quoted:b c',
    ]);
  });

  test('a backslash makes the next character plain', () => {
    expect(tokenize('"a\\"b\\\\" "\\n" ""').map(({ text }) => text)).toEqual(['a"b\\', 'n', '']);
  });

  test.each(['a & b', 'a.b', 'é', '"open', '"open\\"'])('%s is refused', (query) => {
    expect(() => tokenize(query)).toThrow(SyntaxError);
  });
});

describe('filters', () => {
  test.each([
    ['  ', [], true],
    ['work', ['home', 'work'], true],
    ['work', ['homework', 'works', 'Work'], false],
    ['work/*', ['work/on hold'], true],
    ['work/*', ['work/a/b', 'work'], false],
    ['a*b*', ['ab'], true],
    ['"a*"', ['ab'], false],
    ['"a*"', ['a*'], true],
    ['"|" ")"', [')', '|'], true],
    ['a b', ['a'], false],
    ['a | b c', ['a'], true],
    ['(a | b) c', ['a'], false],
    ['!a b', ['a'], false],
    ['!a | b', ['a', 'b'], true],
    ['!!a', ['a'], true],
    ['work/* !(done | "on hold")', ['work/tax'], true],
    ['work/* !(done | "on hold")', ['work/tax', 'on hold'], false],
  ])('%s on %j is %p', (query, labels, holds) => {
    expect(compile(query)(labels)).toBe(holds);
  });

  test('can be used again', () => {
    const filter = compile('a*');
    expect([['ab'], ['ab'], ['b']].map((labels) => filter(labels))).toEqual([true, true, false]);
  });

  test.each(['(a', 'a)', '()', 'a |', '| a', 'a || b', '!', 'a (!)'])('%s is refused', (query) => {
    expect(() => compile(query)).toThrow(SyntaxError);
  });
});
