class Trip {
  pay(payer, amount, shares) {
    throw new Error('not implemented');
  }

  balances() {
    throw new Error('not implemented');
  }

  settle() {
    throw new Error('not implemented');
  }
}

module.exports = { Trip };
