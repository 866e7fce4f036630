"""Files of Matrix Market, MATLAB and SciPy."""

import io
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import scipy.io
import scipy.sparse

from dlinkpred.errors import InputError, option
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.files import InputFile, check_document_size
from dlinkpred.io.readers.matrices import checked_shape, open_matrix
from dlinkpred.io.readers.problems import parsing
from dlinkpred.io.readers.source import Source
from dlinkpred.io.readers.text_blocks import NOT_UTF8, unix_lines, whole_file
from dlinkpred.options.reading import ReadOptions


def open_matrix_market(file: InputFile, options: ReadOptions) -> Source:
    content = unix_lines(whole_file(file).checked().content) + b"\n"
    # Network Repository's files have one % in their banner.
    content = re.sub(rb"\A(\xef\xbb\xbf)?\s*%*MatrixMarket", b"%%MatrixMarket", content, count=1)
    if b"\0" in content:
        raise InputError(f"{file.name}: {NOT_UTF8}")
    if re.match(rb"[^\n]*coordinate[^\n]*\s+(%[^\n]*\s+)*+\d+[ \t]+\d+[ \t]*\n", content):
        raise InputError(
            f"{file.name} lacks the line with the numbers of rows, columns and entries; add it, or read the "
            f"entries as a list of links with {option('format', 'text')}"
        )
    with parsing(file.name, "Matrix Market"):
        *shape, entries, storage, _, _ = scipy.io.mminfo(io.BytesIO(content))
        checked_shape(file.name, shape)
        # SciPy allocates what the header declares. A symmetric array lists only half its entries.
        if entries * (4 if storage == "coordinate" else 1) > len(content):
            raise InputError(f"{file.name} declares {entries:,} entries but has only {len(content):,} bytes")
        matrix = scipy.io.mmread(io.BytesIO(content), spmatrix=False)
    # Ids from text files stay text.
    source = open_matrix(file.name, matrix, options, first=1)
    return replace(source, id_types=(pa.string(), pa.string()), keeps_order=False)


def open_npz(file: InputFile, options: ReadOptions) -> Source:
    content = file.content()
    with parsing(file.name, "output of scipy.sparse.save_npz"):
        check_document_size(
            file.name, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        )
        matrix = _load_npz(file.name, content)
    return open_matrix(file.name, matrix, options)


def open_matlab(file: InputFile, options: ReadOptions) -> Source:
    """The option `source` names the variable."""
    content = file.content()
    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.name} has MATLAB's 7.3 format; save it with the flag -v7")
    script = Path(__file__).with_name("matlab_child.py")
    arguments = [str(options.source or ""), str(limits.MAX_DOCUMENT_BYTES)]
    child = subprocess.run(
        [sys.executable, "-P", "-Wignore", script, *arguments], input=content, capture_output=True
    )
    with parsing(file.name, "MATLAB data"):
        if child.returncode:
            raise ValueError(
                child.stderr.decode(errors="replace") if child.returncode == 1 else "it is corrupt"
            )
        first_line, _, npz = child.stdout.partition(b"\n")
        facts = json.loads(first_line)
        if not facts["matrices"]:
            raise InputError(f"{file.name} holds no matrix")
        if not npz:
            fix = f"name one, as in {option('source', facts['matrices'][0])}"
            raise InputError(f"{file.name} holds the matrices {', '.join(facts['matrices'])}; {fix}")
        source = open_matrix(file.name, _load_npz(file.name, npz), options, first=1)
    return replace(source, notes=(f"variable {facts['chosen'][0]}", *source.notes))


def _load_npz(place: str, content: bytes) -> Any:
    matrix = scipy.sparse.load_npz(io.BytesIO(content))
    checked_shape(place, matrix.shape)
    if hasattr(matrix, "check_format"):  # SciPy's loops trust the indices
        matrix.check_format(full_check=True)
    return matrix
