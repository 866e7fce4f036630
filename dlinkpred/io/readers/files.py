"""Finds the files of an input and gives their bytes, wherever they are and however they are compressed."""

import io
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from glob import has_magic
from itertools import islice
from pathlib import Path
from typing import IO, Any
lazy import tarfile

import fsspec
import pyarrow as pa
from fsspec.compression import compr
from fsspec.implementations.local import LocalFileSystem

from dlinkpred.errors import InputError, option
from dlinkpred.io.readers import lakes, limits
from dlinkpred.storage import locate, shown

_MEMBERS_LISTED = 100
_COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "xz": "xz", "zst": "zstd", "zip": "zip"}
# Without this, fsspec takes the archive of tar://member::archive.tgz for uncompressed.
fsspec.utils.compressions.setdefault("tgz", "gzip")


@dataclass(frozen=True)
class InputFile:
    url: str
    name: str
    """For messages: as the user typed it, without credentials."""
    size: int | None
    """Stored bytes, if any range of them can be fetched."""
    base_name: str
    """In lower case, without the folder and the compression's ending."""
    compression: str | None = None
    encoding: str | None = None
    """If set, the bytes come as UTF-8."""
    partition: tuple[tuple[str, str], ...] = ()
    """The `key=value` names of the folders that it lies in."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            with _reaching(self.name):
                filesystem, path = locate(self.url)
                streamed = _is_web(self.url)
                # Reading ahead would fetch tens of megabytes for each small range.
                options = {"cache_type": "none"} if self.splittable else {"block_size": 0} if streamed else {}
                stream = stack.enter_context(filesystem.open(path, "rb", **options))
                if self.compression == "zip":
                    archive = zipfile.ZipFile(io.BytesIO(stream.read()) if streamed else stream)
                    stream = archive.open(self._only_member(archive))
                elif self.compression == "zstd":
                    stream = pa.CompressedInputStream(stream, "zstd")
                elif self.compression:
                    stream = compr[self.compression](stream, mode="rb")
                if self.encoding:
                    stream = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), self.encoding, "utf-8")
            yield stack.enter_context(stream)

    def chunks(self, size: int, start: int = 0) -> Iterator[bytes]:
        """The uncompressed bytes from `start` on."""
        with self.open() as stream, _reaching(self.name):
            if self.splittable:
                stream.seek(start)
            else:
                while start and (skipped := stream.read(min(start, size))):
                    start -= len(skipped)
            while chunk := stream.read(size):
                yield chunk

    def read(self, start: int, size: int) -> bytes:
        content = b""
        # A web server may hand over less than was asked for.
        for chunk in self.chunks(size, start):
            content += chunk
            if len(content) >= size:
                break
        return content[:size]

    def content(self) -> bytes:
        """All the bytes, for a format that is parsed in one go."""
        content = io.BytesIO()
        for chunk in self.chunks(2**20):
            content.write(chunk)
            check_document_size(self.name, max(content.tell(), self.size or 0))
        return content.getvalue()

    @property
    def splittable(self) -> bool:
        return self.size is not None and not self.compression and not self.encoding

    @property
    def shared(self) -> bool:
        """Whether another process can open the same URL."""
        return "memory://" not in self.url

    def _only_member(self, archive: zipfile.ZipFile) -> str:
        members = _without_documents(archive.namelist())
        if len(members) != 1:
            raise _choice(self.name, "zip", members)
        return members[0]


def check_document_size(name: str, size: int) -> None:
    if size > limits.MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{name} holds more than the {limits.MAX_DOCUMENT_BYTES // 2**20} MB that its format is "
            "limited to; give the links as CSV or Parquet"
        )


def is_location(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def find_files(locations: Sequence[Any]) -> list[InputFile]:
    return [file for location in locations for file in _expand(os.fspath(location))]


def _expand(location: str) -> list[InputFile]:
    name = shown(location)
    with _reaching(name):
        filesystem, path = locate(location)
        if _is_web(location):
            # Not every server honours ranges, and the `?` of a query is no glob.
            return [_describe(location, name, None)]
        if filesystem.isdir(path):
            found = lakes.parts_in_folder(filesystem, path, name)
        elif has_magic(path) and not filesystem.exists(path):
            found = lakes.parts_by_glob(filesystem, path, name)
        else:
            found = {path: filesystem.info(path)}
        files = []
        for member, info in sorted(found.items()):
            url = _url(location, filesystem, member)
            if isinstance(filesystem, LocalFileSystem):
                if Path(member).exists() and not Path(member).is_file():
                    raise InputError(f"{name} is a pipe or a device; save its content as a file first")
                info = {"size": Path(member).stat().st_size}  # of the file, not of a link to it
            file = _describe(url, name if member == path else shown(url), info["size"])
            files.append(file if member == path else replace(file, partition=lakes.partition_of(member)))
        return files


def _url(location: str, filesystem: fsspec.AbstractFileSystem, path: str) -> str:
    if isinstance(filesystem, LocalFileSystem):
        return path
    first, chained, container = location.partition("::")
    if chained and "://" not in container:
        container = str(Path(container).absolute())
    # Some file systems keep the host, and the login, out of their paths.
    host = re.match(r"\w+://[^/]*", first)
    if host and path.startswith("/") and not filesystem._strip_protocol(host[0] + "/").strip("/"):
        return host[0] + path + chained + container
    return filesystem.unstrip_protocol(path) + chained + container


def _describe(url: str, name: str, size: int | None) -> InputFile:
    path = url.partition("?")[0] if _is_web(url) else url.partition("::")[0]
    base_name = path.rpartition("/")[2].lower()
    if re.search(r"\.(tar(\.\w+)?|tgz)$", base_name):
        with (
            InputFile(url, name, None, base_name).open() as stream,
            tarfile.open(fileobj=stream, mode="r|*") as tar,
        ):
            members = [member.name for member in islice(filter(tarfile.TarInfo.isfile, tar), _MEMBERS_LISTED)]
        if len(data := _without_documents(members)) != 1 or len(members) == _MEMBERS_LISTED or "::" in url:
            raise _choice(name, "tar", data or members)
        return _describe(f"tar://{data[0]}::{url}", name, None)
    stem, _, ending = base_name.rpartition(".")
    compression = _COMPRESSIONS.get(ending) if stem else None
    if size == 0:
        raise InputError(f"{name} is empty")
    # A member of an archive can only be read from its start.
    size = None if "::" in url and "://" in url else size
    file = InputFile(url, name, size, stem if compression else base_name, compression)
    if compression == "zip":
        with file.open() as member:
            return replace(file, base_name=member.name.rpartition("/")[2].lower())
    return file


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _without_documents(members: list[str]) -> list[str]:
    document = r"(?i)(^|/)(readme|licen[cs]e|meta\.)[^/]*$|/$"
    return [name for name in members if not re.search(document, name) and not lakes.is_hidden(name)]


def _choice(name: str, protocol: str, members: list[str]) -> InputError:
    if not members:
        return InputError(f"{name} is an archive without data")
    listed = ", ".join(members[:8]) + (", …" if len(members) > 8 else "")
    return InputError(f"{name} is an archive of {listed}; name one, as in {protocol}://{members[0]}::{name}")


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    """Every file system and codec has exceptions of its own, and some of them quote the whole URL."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except UnicodeError as error:
        raise InputError(f"{name} does not have this {option('encoding')}: {error}") from None
    except FileNotFoundError:
        missing = "does not exist or cannot be reached" if "://" in name else "does not exist"
        raise InputError(f"{name} {missing}") from None
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
        cause = re.sub(r"\w+://[^\s'\"]+", lambda url: shown(url[0]), cause)
        raise InputError(f"cannot read {name}: {cause}") from None
