"""What goes in a request body, and what is changed when a server rejects it."""

import math
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from evalkit.models.protocol import Request, estimate_tokens, fold_system
from evalkit.models.remote.api import Api, Field, Json
from evalkit.models.remote.faults import Fatal, Rejected
from evalkit.models.target import Target

_STREAMING = ("stream_options", "stream")
_DISPENSABLE_DEFAULTS = ("top_p", "temperature", "stop")
_NO_SYSTEM_ROLE = re.compile(r"system.{0,30}not (supported|enabled)|not support.{0,30}system", re.I)
# As Ollama, vLLM, llama.cpp and OpenAI say it.
_NO_TOOLS = re.compile(r"not support tools|enable-auto-tool-choice|--jinja|/v1/responses", re.I)


@dataclass(frozen=True)
class RequestDraft:
    body: Json
    samples: int  # how many of the request's it asks for
    revision: int  # of the parameters that it was written under


class RequestParams:
    """A rejected default is dropped, with a warning. What the user chose is never dropped."""

    def __init__(
        self, target: Target, api: Api, warn: Callable[[str], None], rejected_before: Iterable[str]
    ) -> None:
        self._target = target
        self._api = api
        self._warn = warn
        self._lock = threading.Lock()
        self._revision = 0
        self._settled = False
        self._system_role = True
        # One seed for several choices would tie each sample to those asked for with it.
        self._shares_requests = api.takes_n and target.sampling.seed is None
        self._most_tokens = math.inf  # in a request for several samples
        self.not_sent = tuple(sorted(target.unheeded))  # and the defaults that are dropped

        self._fields = {
            name: field
            for name, field in api.fields().items()
            if field.value not in (None, [], {}) and field.flag not in target.withheld
        }
        for name, value in target.sampling.extra_body.items():
            ours = self._fields.get(name)
            if ours and isinstance(ours.value, dict) and isinstance(value, dict):
                value = ours.value | value
            self._fields[name] = Field(value, "extra_body")
        # The replies of one run are all made alike, even if the server would now take a default.
        dropped = set(rejected_before).intersection(self._defaults())
        for name in dropped:
            del self._fields[name]
        for flag in sorted(target.withheld - target.spec.lacks | dropped):
            warn(f"The default --{flag} is not sent to {target.model}, which uses its own.")

    @property
    def are_untried(self) -> bool:
        """Whether a request would hold a default that the model may yet reject."""
        return not self._settled and bool(self._defaults())

    def samples_at_once(self, request: Request) -> int:
        if not self._shares_requests:
            return 1
        room = self._most_tokens - estimate_tokens(request.prompt)
        return max(1, int(min(room / self._target.sampling.max_tokens, len(request.samples))))

    def draft(self, request: Request, for_batch: bool = False) -> RequestDraft:
        with self._lock:
            prompt = request.prompt
            if not self._system_role and not isinstance(prompt, str):
                prompt = fold_system(prompt)
            body = {"model": self._target.model, **self._api.prompt_fields(prompt)}
            for name, field in self._fields.items():
                if not (for_batch and name in _STREAMING):
                    body[name] = field.value
            if "seed" in body:
                body["seed"] = self._target.seed(request.samples[0])
            if (samples := self.samples_at_once(request)) > 1:
                body["n"] = samples
            return RequestDraft(body, samples, self._revision)

    def accepted(self) -> None:
        self._settled = True

    def stop_sharing(self, why: str = "The server refused a request or does not honour n") -> None:
        self._shares_requests = False
        self._warn(f"{why}: asking once a sample.")

    def halve(self, request: Request, draft: RequestDraft) -> None:
        """Go by tokens, so that one huge prompt does not split the requests for all the others."""
        output = draft.samples // 2 * self._target.sampling.max_tokens
        with self._lock:
            self._most_tokens = min(self._most_tokens, estimate_tokens(request.prompt) + output)
        self._warn("A request was too large for the server: asking for fewer samples at once.")

    def adapt(self, rejection: Rejected, draft: RequestDraft) -> bool:
        """Whether a new draft is worth sending. Raises Fatal if a chosen setting is refused."""
        if "tools" in draft.body and _NO_TOOLS.search(said := str(rejection)):
            mend = (
                "--backend openai-responses" if "/v1/responses" in said else "--tool_calling text"
            )
            raise Fatal(f"it rejects tools. Change the server, or give {mend}. {said}")
        with self._lock:
            if draft.revision != self._revision:
                return True
            changed = self._change_fields(rejection, draft)
            self._revision += changed
            return changed

    def _change_fields(self, rejection: Rejected, draft: RequestDraft) -> bool:
        # Fields that have been accepted once are not at fault, and must not change mid-run.
        named = [] if self._settled else _named(rejection, list(self._fields))
        if draft.samples > 1 and (not named or _named(rejection, ["n"])):
            self.stop_sharing()
        elif self._settled:
            return False
        elif self._system_role and _NO_SYSTEM_ROLE.search(str(rejection)):
            self._system_role = False
            self._warn("The model takes no system message, so it opens the user's message.")
        elif "max_tokens" in named and "max_completion_tokens" in str(rejection):
            self._fields["max_completion_tokens"] = self._fields.pop("max_tokens")
        elif optional := next(filter(named.__contains__, [*_STREAMING, *self._defaults()]), None):
            self._drop(optional, rejection)
        elif named:
            flag = self._fields[named[0]].flag
            raise Fatal(f"it rejects --{flag}. Change that flag or leave it out. {rejection}")
        else:
            return False
        return True

    def _defaults(self) -> list[str]:
        chosen = self._target.settings.sampling.model_fields_set
        ours = {name for name, field in self._fields.items() if field.flag == name} - chosen
        return [name for name in _DISPENSABLE_DEFAULTS if name in ours]

    def _drop(self, name: str, rejection: Rejected) -> None:
        del self._fields[name]
        if name in _STREAMING:
            self._fields.pop("stream_options", None)
        else:
            self.not_sent += (name,)
            self._warn(f"The model rejects the default --{name}, and uses its own. {rejection}")


def _named(rejection: Rejected, names: list[str]) -> list[str]:
    if rejection.param in names:
        return [rejection.param]
    words = set(re.findall(r"(?<![\w\\])\w+", f"{rejection.param} {rejection}"))
    if "effort" in words:
        words |= {"output_config", "reasoning_effort", "reasoning"}
    return [name for name in names if name in words]
