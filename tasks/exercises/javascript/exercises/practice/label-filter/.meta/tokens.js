const TOKEN = /([()!|])|([\w/*-]+)|"((?:[^"\\]|\\[^])*)"|\S/g;

function tokenize(query) {
  return Array.from(query.matchAll(TOKEN), ([all, sign, word, quoted]) => {
    if (sign) return { kind: 'sign', text: sign };
    if (word) return { kind: 'word', text: word };
    if (quoted === undefined) throw new SyntaxError(`unexpected ${all}`);
    return { kind: 'quoted', text: quoted.replace(/\\([^])/g, '$1') };
  });
}

module.exports = { tokenize };
