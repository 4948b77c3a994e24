const { tokenize } = require('./tokens');

function compile(query) {
  const tokens = tokenize(query);
  const sees = (sign) => tokens[0]?.kind === 'sign' && tokens[0].text === sign;
  const takes = (sign) => sees(sign) && tokens.shift();

  function either() {
    const parts = [both()];
    while (takes('|')) parts.push(both());
    return (labels) => parts.some((part) => part(labels));
  }

  function both() {
    const parts = [single()];
    while (tokens.length && !sees('|') && !sees(')')) parts.push(single());
    return (labels) => parts.every((part) => part(labels));
  }

  function single() {
    if (takes('!')) {
      const inner = single();
      return (labels) => !inner(labels);
    }
    if (takes('(')) {
      const inner = either();
      if (!takes(')')) throw new SyntaxError('unclosed bracket');
      return inner;
    }
    const token = tokens.shift();
    if (!token || token.kind === 'sign') throw new SyntaxError('missing operand');
    if (token.kind === 'quoted') return (labels) => labels.includes(token.text);
    const pattern = new RegExp(`^${token.text.replace(/\*+/g, '[^/]*')}$`);
    return (labels) => labels.some((label) => pattern.test(label));
  }

  if (!tokens.length) return () => true;
  const filter = either();
  if (tokens.length) throw new SyntaxError('unopened bracket');
  return filter;
}

module.exports = { compile };
