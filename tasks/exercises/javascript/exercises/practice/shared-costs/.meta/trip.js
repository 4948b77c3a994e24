const { allocate, parseCents } = require('./money');

class Trip {
  constructor() {
    this.owed = new Map();
  }

  pay(payer, amount, shares) {
    const cents = parseCents(amount);
    const names = Object.keys(shares).sort();
    const parts = allocate(cents, names.map((name) => shares[name]));
    const credit = (name, change) => this.owed.set(name, (this.owed.get(name) ?? 0) + change);
    credit(payer, cents);
    names.forEach((name, index) => credit(name, -parts[index]));
  }

  balances() {
    return Array.from(this.owed)
      .filter(([, cents]) => cents !== 0)
      .sort(([a], [b]) => (a < b ? -1 : 1));
  }

  settle() {
    const open = this.balances();
    const transfers = [];
    while (open.some(([, cents]) => cents !== 0)) {
      const debtor = open.reduce((most, entry) => (entry[1] < most[1] ? entry : most));
      const creditor = open.reduce((most, entry) => (entry[1] > most[1] ? entry : most));
      const cents = Math.min(-debtor[1], creditor[1]);
      debtor[1] += cents;
      creditor[1] -= cents;
      transfers.push({ from: debtor[0], to: creditor[0], cents });
    }
    return transfers;
  }
}

module.exports = { Trip };
