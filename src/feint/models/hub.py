"""Loading Hugging Face models by name or from a folder. Remote code is never run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import transformers

from feint.protocol.errors import InputError, listing, one_line


@contextmanager
def _loading(name: str) -> Iterator[None]:
    # Its table of unused weights is noise here. Progress bars stay on.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except Exception as error:
        raise InputError(
            f"can't load the model {name!r} ({one_line(error, 160)}); check the name and the connection, "
            "or give a folder that holds a copy"
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def load_config(name: str) -> Any:
    with _loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load(name: str, auto_class: str, **options: Any) -> tuple[Any, Any]:
    """The model and its tokenizer. `auto_class` is a name such as "AutoModelForMaskedLM"."""
    with _loading(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, report = getattr(transformers, auto_class).from_pretrained(
            name, trust_remote_code=False, output_loading_info=True, **options
        )
    if report["missing_keys"]:
        raise InputError(
            f"the model {name!r} has no trained weights for {listing(sorted(report['missing_keys']), 2)}; "
            f"give one that was trained as {auto_class.removeprefix('AutoModelFor')}"
        )
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"the model {name!r} has no tokenizer; save one there with `save_pretrained`")
    return model, tokenizer
