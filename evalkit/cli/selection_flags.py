"""The flags that choose tasks, the same in every command."""

from evalkit.cli import values
from evalkit.cli.parser import Flags, Parser
from evalkit.problems.selection import Selection

_DEBUG_TASKS = 15


def add_selection_flags(parser: Parser) -> None:
    add = parser.add_argument_group("selection").add_argument
    add("--release_version", metavar="TAG", help="release_vN, vN or vA_vB (release_latest)")
    add("--start_date", type=values.day, metavar="DAY", help="the first day, as YYYY-MM-DD")
    add("--end_date", type=values.day, metavar="DAY", help="the last day, all of it")
    add("--platform", type=values.names, metavar="A,B", help="leetcode, atcoder, codeforces")
    add("--difficulty", type=values.names, metavar="A,B", help="easy, medium, hard")
    add("--question_ids", type=values.ids, metavar="A,B", help="or @FILE, with one id a line")
    add("--limit", type=values.count, metavar="N", help="the first N, in the order of their ids")
    add("--debug", action="store_true", help=f"the same as --limit {_DEBUG_TASKS}")
    add("--skip_flagged", action="store_true", help="leave out interactive and faulty problems")


def selection_of(flags: Flags) -> Selection:
    return flags.fill(
        Selection, limit=flags.get("limit", _DEBUG_TASKS if "debug" in flags else None)
    )
