import re


class Repeat:
    def __init__(self, parts: "list[Repeat | str]", times: int) -> None:
        self.parts = parts
        self.times = times
        self.period = sum(map(size, parts))


def size(part: Repeat | str) -> int:
    return 1 if isinstance(part, str) else part.period * part.times


def stitch(part: Repeat | str, index: int) -> str:
    if isinstance(part, str):
        return part
    index %= part.period
    for inner in part.parts:
        if index < size(inner):
            break
        index -= size(inner)
    return stitch(inner, index)


class Solution:
    def next_stitches(self, pattern: str, done: int, count: int) -> str:
        stack: list[list[Repeat | str]] = [[]]
        for token in re.findall(r"\)\d+|\D", pattern):
            if token == "(":
                stack.append([])
            elif token[0] == ")":
                parts = stack.pop()
                stack[-1].append(Repeat(parts, int(token[1:])))
            else:
                stack[-1].append(token)
        whole = Repeat(stack[0], 1)
        return "".join(stitch(whole, i) for i in range(done, min(done + count, size(whole))))
