function parseCents(text) {
  const match = typeof text === 'string' && /^(\d{1,7})(?:\.(\d\d?))?$/.exec(text);
  if (!match) throw new RangeError(`not an amount: ${text}`);
  return Number(match[1] + (match[2] ?? '').padEnd(2, '0'));
}

function allocate(cents, weights) {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  if (!total || !weights.every((w) => Number.isInteger(w) && w >= 0 && w <= 1000)) {
    throw new RangeError('bad weights');
  }
  const shares = weights.map((weight) => Math.floor((cents * weight) / total));
  const left = shares.reduce((rest, share) => rest - share, cents);
  const lost = (index) => (cents * weights[index]) % total;
  const order = weights.map((_, index) => index).sort((a, b) => lost(b) - lost(a));
  for (const index of order.slice(0, left)) shares[index] += 1;
  return shares;
}

module.exports = { parseCents, allocate };
