"""Finds what a Java program has to be saved and started as. Contests let it choose its names."""

import re

_NAME = r"[A-Za-z_$][\w$]{0,99}"
_PARTS = re.compile(
    rf"""//[^\n]* | /\*.*?(?:\*/|\Z) | \"\"\".*?(?:\"\"\"|\Z)
      | "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'?
      | \bpackage\s++(?P<package>[\w.]{{1,200}})\s*;
      | (?<![.\w$])(?:class|interface|enum|record)\s++(?P<type>{_NAME})(?=\s*+[\w<({{/])
      | \b(?P<public>public)\b
      | \bvoid\s++(?P<main>main)\s*+\(\s*+(?:final\s++)?(?:java\.lang\.)?String\b
      | (?P<mark>[{{}};])""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)


def class_names(program: str) -> dict[str, str]:
    """`file` is the public class. `main` holds the main method: of several, Main or that one."""
    file, package, declared, is_public = "Main", "", "", False
    scopes: list[str] = []  # a class's name, or "" for any other block
    mains = []
    for part in _PARTS.finditer(program):
        if part["package"]:
            package = part["package"] + "."
        elif part["public"]:
            is_public = True
        elif part["type"]:
            declared = part["type"]
            file = declared if is_public and not scopes else file
        elif part["main"] and scopes and all(scopes):
            mains.append("$".join(scopes))
        elif part["mark"]:
            if part["mark"] == "{":
                scopes.append(declared)
            elif part["mark"] == "}" and scopes:
                scopes.pop()
            declared, is_public = "", False
    main = next((name for name in ("Main", file) if name in mains), mains[0] if mains else file)
    return {"file": file, "main": package + main}
