"""The flags of contest data sets, the same in every command that reads one."""

from evalkit.cli import values
from evalkit.cli.parser import Parser


def add_contest_flags(parser: Parser) -> None:
    add = parser.add_argument_group("contest data sets").add_argument
    add("--split", metavar="NAME", help="train, valid or test (test, or the only one)")
    add("--subset", metavar="NAME", help="of CodeContests-Plus: 1x to 5x, or default (1x)")
    add("--custom_reader", type=values.path, metavar="FILE", help="Python that yields problems")
    add("--testlib_path", type=values.path, metavar="FILE", help="testlib.h, for C++ that needs it")
