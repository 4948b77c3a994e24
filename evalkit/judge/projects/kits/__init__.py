"""The languages of projects. A new one is a module and an entry here."""

from evalkit.judge.projects.kit import Kit
from evalkit.judge.projects.kits import cpp, go, java, javascript, python, rust

KITS: dict[str, Kit] = {
    kit.name: kit
    for kit in (
        cpp.Cpp(),
        go.Go(),
        java.Java(),
        javascript.JavaScript(),
        python.Python(),
        rust.Rust(),
    )
}
