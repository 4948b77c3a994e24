# Expands the pattern but keeps only a prefix, so distant stitches are lost.
import re

LIMIT = 10**5


class Solution:
    def next_stitches(self, pattern: str, done: int, count: int) -> str:
        stack = [""]
        for token in re.findall(r"\)\d+|\D", pattern):
            if token == "(":
                stack.append("")
            elif token[0] == ")":
                body = stack.pop()
                times = min(int(token[1:]), LIMIT // len(body) + 1)
                stack[-1] = (stack[-1] + body * times)[:LIMIT]
            else:
                stack[-1] += token
        return stack[0][done : done + count]
