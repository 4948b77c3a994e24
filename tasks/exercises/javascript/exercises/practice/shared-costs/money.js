function parseCents(text) {
  throw new Error('not implemented');
}

function allocate(cents, weights) {
  throw new Error('not implemented');
}

module.exports = { parseCents, allocate };
