function compile(query) {
  throw new Error('not implemented');
}

module.exports = { compile };
