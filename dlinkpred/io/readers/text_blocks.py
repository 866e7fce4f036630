"""Cuts a text file into blocks of whole lines, and finds a block's line numbers again."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from dlinkpred.errors import InputError, option
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.source import LinkRows, Source

_HEAD_BYTES = 2**16
_HEAD_LINES = 200
NOT_UTF8 = (
    f"this is not UTF-8 text; save it as UTF-8, or give the input's encoding: {option('encoding', 'cp1252')} "
    f"for most files from Windows, or {option('encoding', 'utf-16')} for Excel's Unicode text"
)


@dataclass(frozen=True)
class TextBlock:
    file: InputFile
    offset: int
    content: bytes

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Turns a RowError about a line of this block into a message."""
        try:
            yield
        except RowError as error:
            line = self._lines_before() + error.row + 1
            raise InputError(f"{self.file.name}, line {line}: {error.cause}") from None

    def checked(self) -> TextBlock:
        position = 0
        while len(self.content) - position > limits.MAX_LINE_BYTES:
            end = _after_last_line(self.content, position, position + limits.MAX_LINE_BYTES + 1)
            if not end:
                with self.naming_lines():
                    raise RowError(count_lines(self.content[:position]), limits.LINE_TOO_LONG)
            position = end
        return self

    def lines(self) -> list[str]:
        with self.naming_lines():
            return decode_lines(self.content)

    def _lines_before(self) -> int:
        """Counted only when a message needs it, so that blocks stay independent."""
        count = 0
        for block in stream_blocks(self.file) if self.offset else ():
            count += count_lines(block.content[: max(0, self.offset - block.offset)])
            if block.offset + len(block.content) >= self.offset:
                break
        return count


def count_lines(content: bytes) -> int:
    return content.count(b"\n") or content.count(b"\r")


def decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = count_lines(content[: error.start])
        raise RowError(line, NOT_UTF8) from None


def decode_lines(content: bytes) -> list[str]:
    # str.splitlines would also split at characters that an id may hold.
    text = decode(unix_lines(content))
    return text.removesuffix("\n").split("\n") if text else []


def unix_lines(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def whole_file(file: InputFile) -> TextBlock:
    return TextBlock(file, 0, file.content())


def head_block(file: InputFile) -> TextBlock:
    """Enough whole lines from the top to show how the file is laid out, however long its comments are."""
    size = _HEAD_BYTES
    while True:
        content = file.read(0, size)
        if len(content) < size:
            break
        filled = sum(line.lstrip()[:1] not in b"#%" for line in content.splitlines())
        if filled > _HEAD_LINES or (filled > 5 and size >= 2**20) or size > limits.MAX_LINE_BYTES:
            content = TextBlock(file, 0, content).checked().content
            content = content[: _after_last_line(content)]
            break
        size *= 4
    head = TextBlock(file, 0, content).checked()
    if b"\0" in content:
        with head.naming_lines():
            line = count_lines(content[: content.index(b"\0")])
            raise RowError(line, NOT_UTF8)
    if not content.removeprefix(codecs.BOM_UTF8).strip():
        raise InputError(f"{file.name} is empty")
    return head


def stream_blocks(
    file: InputFile, start: int = 0, size: int | None = None, quoted: bool = False
) -> Iterator[TextBlock]:
    """One block after another. With `quoted`, no block ends inside a pair of double quotes."""
    pending = b""
    for chunk in file.chunks(size or limits.PIECE_BYTES, start):
        if pending and (end := cut_point(pending, quoted)):
            yield TextBlock(file, start, pending[:end])
            start, pending = start + end, pending[end:]
        pending = TextBlock(file, start, pending + chunk).checked().content
    if pending:
        yield TextBlock(file, start, pending)


def cut_point(content: bytes, quoted: bool) -> int:
    """The end of the last whole record, or 0."""
    last = end = _after_last_line(content)
    if quoted and b'"' in content:
        quotes = content.count(b'"', 0, end)
        while quotes % 2 and end and last - end <= limits.MAX_LINE_BYTES:
            earlier = _after_last_line(content, 0, content.rfind(b'"', 0, end))
            quotes -= content.count(b'"', earlier, end)
            end = earlier
        # No field is that long, so the odd quote is an ordinary character, as in 12" vinyl.
        if last - end > limits.MAX_LINE_BYTES:
            return last
    return end


def text_source(
    file: InputFile, read: Callable[[TextBlock], LinkRows], start: int, size: int, quoted: bool
) -> Source:
    """Pieces of about `size` bytes from `start` on: ranges if the file has them, else blocks in order."""
    in_order = (partial(read, block) for block in stream_blocks(file, start, size, quoted))
    if not file.splittable or b"\n" not in file.read(0, start + 2**16):
        return Source(in_order)
    stop = file.size or 0
    count = -(-stop // size)
    cuts = [stop * part // count for part in range(count + 1)]
    pieces = [partial(_read_range, file, read, start, *span) for span in pairwise(cuts)]
    # The first cut inside quotes always shows, as the piece before it ends with a field that is not closed.
    return Source(pieces, portable=file.shared, in_order=in_order if quoted and count > 1 else None)


def _read_range(
    file: InputFile, read: Callable[[TextBlock], LinkRows], skipped: int, start: int, stop: int
) -> LinkRows:
    block = _range_block(file, start, stop)
    if block.offset < skipped:
        block = TextBlock(file, skipped, block.content[skipped - block.offset :])
    return read(block)


def _range_block(file: InputFile, start: int, stop: int) -> TextBlock:
    """The lines that begin after a line break in the bytes from `start` - 1 to `stop` - 1."""
    first, last = _next_line(file, start), _next_line(file, stop)
    return TextBlock(file, first, file.read(first, last - first) if last > first else b"").checked()


def _next_line(file: InputFile, position: int) -> int:
    if not position:
        return 0
    position -= 1
    limit = position + limits.MAX_LINE_BYTES
    for chunk in file.chunks(2**14, position):
        if (found := chunk.find(b"\n")) >= 0:
            return position + found + 1
        position += len(chunk)
        if position > limit:
            with TextBlock(file, position, b"").naming_lines():
                raise RowError(0, limits.LINE_TOO_LONG)
    return position


def _after_last_line(content: bytes, start: int = 0, stop: int | None = None) -> int:
    stop = len(content) if stop is None else stop
    # A carriage return at the very end may be the first half of CRLF.
    return content.rfind(b"\n", start, stop) + 1 or content.rfind(b"\r", start, max(0, stop - 1)) + 1
