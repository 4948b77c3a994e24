"""Finds the program in a reply."""

import ast
import re
import warnings

from evalkit.judge.languages import Language
from evalkit.models.protocol import Style
from evalkit.scenarios.replies import Block, fenced_blocks, split_thinking

_MOST_BLOCKS = 200  # a model stuck in a loop writes thousands
_LONGEST_PARSED = 200_000  # characters
_COMMENT = re.compile(r"^[ \t]*(#|//).*", re.MULTILINE)
_PRINTS = re.compile(r"\bp?print\b|\bwrite|stdout")


def extract_program(reply: str, language: Language, function: str | None, style: Style) -> str:
    """The last program after the thinking, and never the best one. Nothing if there is none.

    Sample input and output, calls, tips and quoted lines that follow it are passed over.
    """
    text = split_thinking(reply)[1]
    blocks = fenced_blocks(text)[-_MOST_BLOCKS:]
    if not blocks:
        return text.strip() if style == "base" or _is_code(text, language) else ""
    entry = re.compile(rf"\bdef\s+{re.escape(function)}\b" if function else language.entry_point)

    def is_tagged(block: Block) -> bool:
        return block.tag in language.fences

    def is_program(block: Block) -> bool:
        """It does what was asked. Or it sets out to, but is broken or cut off."""
        code = _COMMENT.sub("", block.text)
        if is_tagged(block) and not block.closed and re.search("[A-Za-z]", code):
            return True
        if not entry.search(code):
            return False
        if _is_code(block.text, language) if language.run else parse_python(block.text):
            return bool(function or language.run or _PRINTS.search(code))
        earlier = blocks[: blocks.index(block)]
        return is_tagged(block) and not any(block.text.strip() in each.text for each in earlier)

    def is_other_code(block: Block) -> bool:
        return _is_code(block.text, language) or (not block.tag and bool(entry.search(block.text)))

    for test in (is_program, is_tagged, is_other_code):
        for block in reversed(blocks):
            if block.text and test(block):
                return block.text
    before_a_stray_fence = text.partition("```")[0]
    return before_a_stray_fence.strip() if _is_code(before_a_stray_fence, language) else ""


def extract_as_lcb(reply: str, language: Language, function: str | None, style: Style) -> str:
    """What lies between the last two lines that hold a fence; from a base model, all of it."""
    if style == "base":
        return reply.strip()
    lines = reply.split("\n")
    fences = [number for number, line in enumerate(lines) if "```" in line]
    return "\n".join(lines[fences[-2] + 1 : fences[-1]]) if len(fences) > 1 else ""


EXTRACTORS = {"judge": extract_program, "lcb": extract_as_lcb}


def _is_code(text: str, language: Language) -> bool:
    """Prose does not parse, and data that does, such as `42` or `Yes`, calls nothing."""
    if language.run:
        return bool(re.search(language.entry_point, text)) and text.rstrip().endswith(("}", ";"))
    tree = parse_python(text.strip())
    return bool(tree and any(isinstance(n, ast.Call | ast.FunctionDef) for n in ast.walk(tree)))


def parse_python(text: str) -> ast.Module | None:
    """Parsing runs nothing, so it is safe on a model's text."""
    if len(text) > _LONGEST_PARSED:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
