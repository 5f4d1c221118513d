"""Grammar errors, as a LanguageTool server counts them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

import regex

from feint.protocol.errors import InputError, ModelError, one_line

_TIMEOUT = 120
# A password or key in the address would be stored with the run.
_PLAIN_ADDRESS = regex.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?")


@dataclass(frozen=True)
class LanguageTool:
    url: str
    language: str

    def __post_init__(self) -> None:
        if not _PLAIN_ADDRESS.fullmatch(self.url):
            raise InputError("--languagetool takes an address such as http://localhost:8081, with no password or query")

    def __call__(self, texts: Sequence[str]) -> list[int]:
        """How many matches each text has."""
        counts = {text: len(self._check(text)["matches"]) if text.strip() else 0 for text in dict.fromkeys(texts)}
        return [counts[text] for text in texts]

    def version(self) -> str:
        return str(self._check("A test.").get("software", {}).get("version"))

    def _check(self, text: str) -> dict[str, Any]:
        endpoint = self.url.rstrip("/").removesuffix("/check").removesuffix("/v2") + "/v2/check"
        form = urlencode({"text": text, "language": self.language}, errors="replace").encode()
        try:
            with urlopen(endpoint, form, _TIMEOUT) as response:
                answer = json.load(response)
        except (OSError, HTTPException, ValueError) as error:
            raise ModelError(f"no answer from LanguageTool at {endpoint} ({one_line(error)}); check it") from error
        if not isinstance(answer, dict) or not isinstance(answer.get("matches"), list):
            raise ModelError(f"the answer of {endpoint} has no matches; check that it is a LanguageTool server")
        if answer.get("warnings", {}).get("incompleteResults"):
            raise ModelError(f"LanguageTool at {endpoint} checked only a part of a text; raise its time limit")
        return answer
