const { allocate, parseCents } = require('./money');
const { Trip } = require('./trip');

describe('money', () => {
  test.each([['12', 1200], ['12.5', 1250], ['0.07', 7], ['19.99', 1999], ['9999999.99', 999999999]])(
    '%s is %i cents',
    (text, cents) => expect(parseCents(text)).toBe(cents),
  );

  test.each(['', '.5', '1.', '1.234', '-1', '1e3', ' 1', '12345678', 12])('%p is no amount', (text) => {
    expect(() => parseCents(text)).toThrow(RangeError);
  });

  test('spare cents go to those who lost most', () => {
    expect(allocate(10, [4, 2, 1])).toEqual([6, 3, 1]);
    expect(allocate(5, [7, 0, 3, 2])).toEqual([3, 0, 1, 1]);
  });

  test('among equals the earliest gets the cent', () => {
    expect(allocate(101, [1, 1, 1])).toEqual([34, 34, 33]);
    expect(allocate(2, [4, 1, 1])).toEqual([2, 0, 0]);
  });

  test.each([[[]], [[0, 0]], [[2, -1]], [[1.5]], [[1001]]])('%j are bad weights', (weights) => {
    expect(() => allocate(10, weights)).toThrow(RangeError);
  });
});

describe('a trip', () => {
  test('starts settled', () => {
    expect(new Trip().balances()).toEqual([]);
    expect(new Trip().settle()).toEqual([]);
  });

  test('splits in order of name', () => {
    const trip = new Trip();
    trip.pay('cy', '1', { cy: 1, bo: 1, Di: 1 });
    expect(trip.balances()).toEqual([['Di', -34], ['bo', -33], ['cy', 67]]);
  });

  test('leaves out those who are even, whatever their names', () => {
    const trip = new Trip();
    trip.pay('constructor', '5', { bo: 1 });
    trip.pay('bo', '5', { cy: 1, di: 0 });
    expect(trip.balances()).toEqual([['constructor', 500], ['cy', -500]]);
  });

  test('records nothing of a bad payment', () => {
    const trip = new Trip();
    expect(() => trip.pay('al', '5', {})).toThrow(RangeError);
    expect(() => trip.pay('al', 'five', { bo: 1 })).toThrow(RangeError);
    expect(trip.balances()).toEqual([]);
  });

  test('settles the largest debts first, and changes nothing', () => {
    const trip = new Trip();
    trip.pay('bo', '5', { cy: 1 });
    trip.pay('al', '5', { cy: 1, di: 4 });
    const before = trip.balances();
    expect(trip.settle()).toEqual([
      { from: 'cy', to: 'al', cents: 500 },
      { from: 'di', to: 'bo', cents: 400 },
      { from: 'cy', to: 'bo', cents: 100 },
    ]);
    expect(trip.balances()).toEqual(before);
  });
});
