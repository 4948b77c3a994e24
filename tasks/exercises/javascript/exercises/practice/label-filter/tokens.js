function tokenize(query) {
  throw new Error('not implemented');
}

module.exports = { tokenize };
