"""Tells source code from what else a reply puts in fences, in any language of the exercises."""

import re

_SOURCE_FILE = re.compile(r".*\.(cpp|h|hpp|go|java|js|py|rs)")
_DECLARATION = re.compile(
    r"""^(?:(?:pub(?:\(\w+\))?|public|export|default|async|final|abstract|sealed|unsafe)[ ])*
        (?:(?:def|class|fn|func(?:[ ]\([^)\n]*\))?|function\*?|struct|enum(?:[ ]class)?|trait|type
            |interface|record|namespace|macro_rules!)[ ]+(\w+)(?=[ ]*[(:{<\[;=\n]|[ ](?:struct
            |interface|extends|implements|permits)\b)
        |(?:const[ ]|exports\.)(\w+)[ ]=[ ](?:async[ ])?(?:function|(?:\([^)\n]*\)|\w+)[ ]=>)
        |(?:[\w:<>,*&]+[ ]){1,4}[*&]?([\w:]+)\([^;()\n]*\)[\w ]*\s\{)""",
    re.VERBOSE | re.MULTILINE,
)
_EXAMPLE_NAME = re.compile(r"(?i)main|test.*|.*tests?|example.*|demo.*")
_STATEMENT = re.compile(
    r"""(?:import|from|package|use|mod|pub|using|template|impl|export|const|let|var)\b[ <]
    |\#|//|/\*|@\w|r?\"\"\"|'''|['"]use[ ]strict|[\w.]+[ ]?=[^=]""",
    re.VERBOSE,
)
_OUTPUT = re.compile(
    r"""Traceback[ ]\(most|\s*File[ ]".*",[ ]line|E[ ]{2,}\S|>>>[ ]|\$[ ]|\s*●|-{3}[ ]\S|@@[ ]-\d
    |(?:Uncaught[ ]|Caused[ ]by:[ ])?[\w.]*(?:Error|Exception|Failure)\b(?::|$|[ ]in[ ]thread)
    |(?:fatal[ ])?(?:error|warning|panic)(?:\[\w+\])?:|thread[ ]'.*panicked|assertion\b.*failed
    |\s*(?:FAIL|FAILED|ERROR|PASS|PASSED)\b(?![ ]*[=:,][ ]?\S)|FAIL:|ERROR:|[=_]{3,}[ ].*[ ][=_]{3,}
    |\s*[\w./-]+\.\w+:\d+\b|\s*(?i:expected|received|actual|got)\b(?![ ]?[=(.])|<{5,9}[ ]SEARCH
    |diff[ ]--git|\d+[ ](?:passed|failed)|[\w./-]+\.(?:cpp|hpp|h|go|java|js|py|rs)\s*$""",
    re.VERBOSE,
)
_TYPED_VARIABLE = re.compile(r"(?:[A-Z_]+|[a-z_]+): \w+(?:\[.*\])? = ")  # as in `ERROR: int = 1`
_GO_ERRORS_HEADING = re.compile(r"# [\w./-]+( \[.*\])?")
_LONGEST_LINE = 300  # that is looked at


def is_source_file(path: str) -> bool:
    return bool(_SOURCE_FILE.fullmatch(path))


def declared(text: str) -> set[str]:
    """The functions and types at the margin, but for those that a usage example would have."""
    names = ("".join(groups) for groups in _DECLARATION.findall(text))
    return {name for name in names if not _EXAMPLE_NAME.fullmatch(name)}


def is_output(text: str) -> bool:
    """An error, a test report, a terminal session or a patch, any of which may quote code."""
    for line in (line[:_LONGEST_LINE] for line in text.split("\n")):
        if _OUTPUT.match(line) and not _TYPED_VARIABLE.match(line):
            return True
        if _is_code(line) and not _GO_ERRORS_HEADING.fullmatch(line):
            break
    return False


def has_code(text: str) -> bool:
    return any(_is_code(line[:_LONGEST_LINE]) for line in text.split("\n")) or bool(declared(text))


def _is_code(line: str) -> bool:
    return bool(_STATEMENT.match(line) or _DECLARATION.match(f"{line}\n"))
