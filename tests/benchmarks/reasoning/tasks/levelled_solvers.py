"""Solves a small task with a level from its prompt alone, mostly by trying everything.

Each solver gives every answer that the prompt allows. None imports the generators.
"""

import json
import re
from datetime import date, timedelta
from fractions import Fraction
from itertools import count, permutations, product

import numpy as np


def numbers(text):
    return [int(each) for each in re.findall(r"-?\d+", text)]


def after(pattern, prompt):
    return numbers(" ".join(re.search(pattern, prompt, re.DOTALL).groups()))


def joined(items):
    return ", ".join(map(str, items))


def subsets(size):
    return ({at for at, bit in enumerate(bits, 1) if bit} for bits in product((0, 1), repeat=size))


def syllogism(prompt):
    (size,) = after(r"clubs 1 to (\d+)", prompt)
    banned = []
    for word, rule in re.findall(r"^(All|None) (.*)", prompt, re.MULTILINE):
        parts = [(int(n), side == "in") for side, n in re.findall(r"(in|outside) (\d+)", rule)]
        banned.append([*parts[:-1], (parts[-1][0], parts[-1][1] == (word == "None"))])
    for clubs in subsets(size):
        if not any(all((club in clubs) == side for club, side in each) for each in banned):
            yield joined(sorted(clubs))


def propositional(prompt):
    lines = [line for line in prompt.splitlines() if re.search("(odd|even) number", line)]
    groups = [(set(numbers(line)), "odd" in line) for line in lines]
    for on in subsets(*after(r"lamps 1 to (\d+)", prompt)):
        if all(len(on & group) % 2 == odd for group, odd in groups):
            yield joined(sorted(on))


def constraint(prompt):
    (size,), suits = after(r"Lockers 1 to (\d+)", prompt), re.search(r"\((.*?)\)", prompt)[1]
    gaps = {
        "same|share": [0],
        "directly left": [-1],
        "directly right": [1],
        "somewhere left": range(-size, 0),
        "somewhere right": range(1, size),
        "next|adjacent": [-1, 1],
        " 2 a": [-2, 2],
        " 3 a": [-3, 3],
    }
    clues = [
        (*re.findall(r"[A-Z]\d+", line), next(gaps[key] for key in gaps if re.search(key, line)))
        for line in re.findall(r"^[A-Z]\d.*", prompt, re.MULTILINE)
    ]
    layouts = [{}]
    for suit in suits.split(", "):
        cards = [f"{suit}{n}" for n in range(1, size + 1)]
        rows = [dict(zip(cards, row, strict=True)) for row in permutations(range(1, size + 1))]
        layouts = [
            at
            for at in (before | row for before in layouts for row in rows)
            if all(at[a] - at[b] in gap for a, b, gap in clues if a in at and b in at)
        ]
    return (joined(at[card] for card in cards) for at in layouts)


def relational(prompt):
    facts = {
        (person, role): other
        for person, rest in re.findall(r"^(\w+)'s (mentor is .*)", prompt, re.MULTILINE)
        for role, other in re.findall(r"(\w+) is (\w+)", rest)
    }
    terms = dict(re.findall(r"Anyone's (K\d+) is their (.*)\.", prompt))
    terms |= {b: a for a, b in re.findall(r"A person's (.*) is called their (K\d+)", prompt)}

    def follow(person, term):
        if term not in terms:
            return facts[person, term]
        for part in terms[term].split("'s "):
            person = follow(person, part)
        return person

    term, people = re.search(r"Who is the (\w+) .*: (.*)\?", prompt).groups()
    yield joined(follow(person, term) for person in people.split(", "))


def causal(prompt):
    size, modulus = after(r"dials 1 to (\d+).*?modulo (\d+)", prompt)
    total = np.eye(size, dtype=object)
    for dial, row in re.findall(r"dial (\d+): (.*)", prompt):
        total[int(dial) - 1, int(dial) :] = numbers(row)
    rest = np.eye(size, dtype=object) - total
    direct = -sum(np.linalg.matrix_power(rest, n) for n in range(1, size))
    direct[:, [dial - 1 for dial in after(r"cannot move: (.*?)\.", prompt)]] = 0
    yield sum(np.linalg.matrix_power(direct, n) for n in range(size))[0, -1] % modulus


def counterfactual(prompt):
    modulus, last, *seen = after(
        r"division by (\d+).*?end of day (\d+), A, B and C held (.*?)\.", prompt
    )
    day, tank, level = re.search(r"day (\d+) someone had set (\w) to (\d+)", prompt).groups()

    def play(a, b, c):
        for today in range(int(day) + 1, last + 1):
            a = (a + b * c) % modulus
            b = (b + a * c + today) % modulus
            c = (c + a * b) % modulus
        return np.array([a, b, c])

    pasts = np.indices([modulus] * 3).reshape(3, -1)
    for past in pasts.T[(seen == play(*pasts).T).all(axis=1)]:
        past["ABC".index(tank)] = int(level)
        yield joined(play(*past))


def shortest(start, goal, moves):
    paths = [(start, [])]
    while not (plans := [plan for state, plan in paths if state == goal]):
        paths = [(move(at), [*plan, name]) for at, plan in paths for name, move in moves.items()]
    return plans


def planning(prompt):
    start, goal, modulus = numbers(prompt.splitlines()[0])
    buttons = re.findall(r"^(?:The|Pressing) (red|green|blue)\D*(\d+)\D*(\d+)", prompt, re.M)
    moves = {name: lambda n, a=a, b=b: (n * int(a) + int(b)) % modulus for name, a, b in buttons}
    return map(joined, shortest(start, goal, moves))


def defined(prompt):
    names = {}
    exec(re.search(r"```python\n(.*?)(assert|```)", prompt, re.DOTALL)[1], names)
    return names


def code_generation(prompt):
    names = defined(prompt)
    start, goal = re.search(r'encode\("(\w+)"\) == "(\w+)"', prompt).groups()
    for plan in shortest(start, goal, {name: names[name] for name in ("fold", "twist", "riffle")}):
        yield "(".join([*plan[::-1], "s"]) + ")" * len(plan)


def code_output(prompt):
    yield joined(defined(prompt)["mix"](*after(r"`mix\((.*?)\)`", prompt)))


def code_input(prompt):
    *result, most = after(r"`\((.*?)\)`.* 0 to (\d+)", prompt)
    mix = defined(prompt)["mix"]
    return (joined(x) for x in product(range(most + 1), repeat=3) if list(mix(*x)) == result)


def clerks_list(prompt):
    *written, divisor, modulus = after(
        r"(\d+) and then (\d+).*?divides by (\d+).*?by (\d+)", prompt
    )
    for step in range(1, numbers(prompt)[-1] + 1):
        written.append((written[-1] ** 2 // divisor + written[-2] + step) % modulus)
    return written[2:]


def arithmetic(prompt):
    yield clerks_list(prompt)[-1]


def self_correction(prompt):
    right, draft = clerks_list(prompt), after(r"\n(1: [^\n]*)", prompt)[1::2]
    yield joined([next(n for n in count(1) if right[n - 1] != draft[n - 1]), right[-1]])


def number_theory(prompt):
    x, exponent, prime = after(r"x\(0\) = (\d+).*?\^(\d+).*?prime (\d+)", prompt)
    for k in range(1, numbers(prompt)[-1] + 1):
        x = (x + k) ** exponent % prime
    yield x


def algebra(prompt):
    size, target = after(r"x1 to x(\d+).*(?:What is|Find) x(\d+)", prompt)
    rows, totals, units = [], [], np.eye(size)
    for line in re.findall(r".* = .*", prompt):
        side, total = sorted(line.split(" = "), key=lambda side: "x" not in side)
        rows.append(eval(side, {f"x{at}": unit for at, unit in enumerate(units, 1)}))
        totals.append(int(total))
    if np.linalg.matrix_rank([*rows, units[target - 1]]) > np.linalg.matrix_rank(rows):
        yield "cannot be determined"
    else:
        yield round(np.linalg.lstsq(rows, totals, rcond=None)[0][target - 1])


def probability(prompt):
    modulus, tenths, report, face = after(
        r"division by (\d+).*?(\d+)/10.*witness reports (\d+).*stopped on (\d+)", prompt
    )
    lines = sorted(map(numbers, re.findall(r"[Ss]pinner \d+ (?:has|are).*", prompt)))
    true, false = Fraction(tenths, 10), Fraction(10 - tenths, 10 * (modulus - 1))
    spins = list(product(*(faces for _, *faces in lines)))
    chances = [(spin[0], true if sum(spin) % modulus == report else false) for spin in spins]
    yield sum(p for first, p in chances if first == face) / sum(p for _, p in chances)


def analogy(prompt):
    def links(title):
        lines = re.search(rf"{title}:\n(.*?)\n\n", prompt, re.DOTALL)[1].splitlines()
        return {frozenset((a, b)) for a, *others in map(numbers, lines) for b in others}

    roads, ferries = links("Roads"), links("Ferries")
    nodes, maps = sorted(set().union(*roads)), [{}]
    for town in nodes:
        maps = [
            known | {town: island}
            for known in maps
            for island in set(nodes) - set(known.values())
            if all(({town, a} in roads) == ({island, b} in ferries) for a, b in known.items())
        ]
    return (joined(each[town] for town in (1, 2, 3)) for each in maps)


def temporal(prompt):
    first = day = date.fromisoformat(re.search(r"\d{4}-\d\d-\d\d", prompt)[0])
    delays = dict(re.findall(r"([A-Z]\w+day) (?:is|has a delay of) (\d+)", prompt))
    assert f"{first:%A}, {first}" in prompt
    for visit in range(1, numbers(prompt)[-1]):
        day += timedelta(int(delays[f"{day:%A}"]) + day.day + day.month + int(str(visit)[-1]))
    yield (day - first).days


def instructions(prompt):
    *row, rounds = after(r"first to last: (.*?)\..*?rounds 1 to (\d+)", prompt)
    for number, move in product(range(1, rounds + 1), re.findall(r"^\d\. (.*)", prompt, re.M)):
        if move.startswith("Reverse"):
            row[: row[-1] - 1] = reversed(row[: row[-1] - 1])
        elif move.startswith("Take"):
            for _ in range(row[0]):
                row.append(row.pop(1))
        elif move.startswith("Move"):
            row.insert(0, row.pop())
        elif "even" in move:
            other = 2 if row[0] % 2 else -1
            row[1], row[other] = row[other], row[1]
        elif "multiple" in move and number % 3 == 0:
            row.reverse()
        elif "greater" in move and row[0] > row[-1]:
            row[1:-1] = reversed(row[1:-1])
    odd = "-".join(str(card) for card in row if card % 2)
    yield json.dumps({"row": row, "ends": {"first": row[0], "last": row[-1]}, "odd": odd})


def ambiguity(prompt):
    way, change = re.search(r"(rose|fell) by (\d+)", prompt).groups()
    left, unclear = int(change) * (1 if way == "rose" else -1), {}
    for number, said, digits in re.findall(r"Entry (\d+): (.*) (\d+)\.", prompt):
        amount = int(digits) * (-1 if re.search("took|withdrew", said) else 1)
        if not said.startswith("The "):
            unclear[int(number)] = amount
        elif re.search("baker|younger|river|without", said):
            left -= amount
    for bits in product((0, 1), repeat=len(unclear)):
        chosen = [number for number, bit in zip(unclear, bits, strict=True) if bit]
        if sum(map(unclear.get, chosen)) == left:
            yield joined(sorted(chosen))


def stirred(number, prompt):
    pair = [number // 100, number % 100]
    for r in range(1, after(r"from 1 to (\d+)", prompt)[0] + 1):
        pair = [pair[1], int(str(pair[0] + r + pair[1] ** 2 // 10)[-2:])]
    return 100 * pair[0] + pair[1]


def no_tool_needed(prompt):
    stated = dict(map(numbers, re.findall(r"just checked that (.*)", prompt)))
    total = sum(stated[key] for key in numbers(prompt.splitlines()[-1]))
    yield stirred(int(str(total)[-4:]), prompt)


SOLVERS = {"sufficiency": algebra} | {
    solver.__name__: solver
    for solver in (
        *(syllogism, propositional, constraint, relational, causal, counterfactual, planning),
        *(code_generation, code_output, code_input, arithmetic, self_correction, number_theory),
        *(algebra, probability, analogy, temporal, instructions, ambiguity, no_tool_needed),
    )
}
