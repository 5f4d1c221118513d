"""A run on disk. Results are appended as they finish, so a crash at any point loses none of them."""

import json
import os
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock, Timeout
from pydantic import ValidationError

from feint.protocol.errors import InputError, listing, one_line
from feint.protocol.results import Result
from feint.runs.record import FORMAT, Record


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def json_bytes(value: Any, indent: int | None = None) -> bytes:
    """ASCII, so that any text survives any reader, and an invisible edit can be seen."""
    return json.dumps(value, indent=indent, default=str).encode() + b"\n"


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.record_file, self.results_file = self.path / "run.json", self.path / "results.jsonl"
        self.summary_file, self.report_file = self.path / "summary.json", self.path / "report.html"

    def record(self) -> Record:
        if not self.record_file.is_file():
            raise InputError(f"{self.path} is not a run folder, since it has no run.json; check the path")
        try:
            stored = json.loads(self.record_file.read_bytes())
            if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
                raise InputError(f"{self.path} was written in format {stored['format']}; upgrade feint to open it")
            return Record.model_validate(stored)
        except (json.JSONDecodeError, UnicodeError, ValidationError) as error:
            raise InputError(
                f"{self.record_file} is not a record of a run ({one_line(error, 80)}); check the path"
            ) from error

    def save_record(self, record: Record) -> None:
        with replacing(self.record_file) as file:
            file.write(json_bytes(record.model_dump(), indent=1))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder and keep other processes out of it."""
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"another run is writing to {self.path}; wait for it, or choose another --out") from None
        except OSError as error:
            raise InputError(f"can't write to {self.path} ({one_line(error)}); choose another --out") from error
        try:
            yield
        finally:
            lock.release()

    def begin(self, record: Record) -> Record:
        """Start the run, or take up the stored one if it is the same."""
        if self.record_file.exists():
            stored = self.record()
            if changed := stored.differences(record):
                raise InputError(
                    f"{self.path} holds a run that differs in {listing(changed)}; "
                    "repeat its command to resume it, or choose another --out"
                )
            return stored
        for path in (self.results_file, self.summary_file, self.report_file):
            if path.exists():
                raise InputError(f"{path} would be overwritten, and is not from a run; choose another --out")
        self.save_record(record)
        self.results_file.touch()
        return record

    @contextmanager
    def appending(self) -> Iterator[Callable[[Result], object]]:
        with self.results_file.open("ab", buffering=0) as file:
            yield lambda result: file.write(json_bytes(result.to_dict()))

    def results(self, threats: list[str]) -> Iterator[Result]:
        """In data order, and within a row in the order of the threats. Only their offsets are held in memory."""
        if not self.results_file.exists():
            return
        with self.results_file.open("rb") as file:
            keys, offsets, offset = array("q"), array("q"), 0
            for line in file:
                if (stored := _parse(line)) and stored["threat"] in threats:
                    keys.append(stored["row"] * len(threats) + threats.index(stored["threat"]))
                    offsets.append(offset)
                offset += len(line)
            for index in np.unique(keys, return_index=True)[1]:
                file.seek(offsets[index])
                yield Result.from_dict(json.loads(file.readline()))

    def rewrite(self, threats: list[str], revise: Callable[[Iterator[Result]], Iterator[Result]]) -> None:
        """Store the results again in order, as `revise` passes them on. A torn line is dropped."""
        with replacing(self.results_file) as file:
            file.writelines(json_bytes(result.to_dict()) for result in revise(self.results(threats)))

    def remove_reports(self) -> None:
        self.summary_file.unlink(missing_ok=True)
        self.report_file.unlink(missing_ok=True)


def _parse(line: bytes) -> dict[str, Any] | None:
    """None for a line that a crash tore."""
    try:
        stored = json.loads(line)
    except ValueError:
        return None
    return (
        stored if isinstance(stored, dict) and {"row", "threat", "status", "original", "edits"} <= set(stored) else None
    )
