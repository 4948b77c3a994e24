"""The scenario's flags."""

from typing import Literal

from pydantic import Field

from evalkit.judge.settings import PROJECT_SECONDS
from evalkit.options import Options


class RepoEditOptions(Options):
    edit_format: Literal["whole", "diff", "both"] = Field(
        "whole", description="how the model writes its edits"
    )
    lint: bool = Field(
        False, description="send syntax errors back for repair within the attempt, as Aider does"
    )
    timeout: float = Field(PROJECT_SECONDS, gt=0)
