// `mean_rate` of stats.py, which states the method. A test holds the two equal to the last digit.
"use strict";

/** Neumaier's sum. Like Python's fsum, it does not let the order decide a rounding. */
function sum(numbers) {
  let total = 0;
  let lost = 0;
  for (const number of numbers) {
    const next = total + number;
    lost += Math.abs(total) >= Math.abs(number) ? total - next + number : number - next + total;
    total = next;
  }
  return total + lost;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  items.forEach((item, place) => {
    const key = keyOf(item, place);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  });
  return groups;
}

function meanRate(scores, problems, z) {
  const mean = sum(scores) / scores.length;
  const groups = [...groupBy(scores, (_, place) => problems[place]).values()];
  const typical = sum(groups.map((group) => group.length ** 2)) / scores.length;
  const n = scores.length / typical;
  const spread = sum(groups.map((group) => ((sum(group) - group.length * mean) / typical) ** 2));
  const pull = (z * z) / ((n * (n * mean * (1 - mean) + 1)) / (spread + 1));
  const centre = (mean + pull / 2) / (1 + pull);
  const half = Math.sqrt(pull * mean * (1 - mean) + (pull * pull) / 4) / (1 + pull);
  return {
    value: mean,
    low: Math.min(mean, Math.max(0, centre - half)),
    high: Math.max(mean, Math.min(1, centre + half)),
    n: scores.length,
  };
}

/** Four places, as Python prints them: an exact tie, such as 1/32, goes to the even digit. */
function fixed(number) {
  const isTie = Math.abs(number * 32) % 2 === 1;
  return (isTie ? Math.round(number * 5000) / 5000 : number).toFixed(4);
}

const signed = (number) => (number < 0 ? "" : "+") + fixed(number);
const interval = (rate, show = fixed) => `[${show(rate.low)}, ${show(rate.high)}]`;
