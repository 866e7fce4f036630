"""A script that turns a variable of a MATLAB file into SciPy's .npz, from stdin to stdout.

SciPy's reader can crash on a corrupt file, so it gets a process of its own.
"""

import io
import json
import sys

import scipy.io
import scipy.sparse

_USUAL_VARIABLES = ("net", "network", "A", "adj", "Problem")
_NOT_NUMERIC = ("char", "cell", "struct", "object", "function", "opaque", "unknown")


def convert(content: bytes, wanted: str, most_cells: int) -> tuple[dict[str, object], bytes]:
    """The names of the matrices and of the chosen ones; and the matrix, if exactly one is chosen."""
    variables = {name: (shape, kind) for name, shape, kind in scipy.io.whosmat(io.BytesIO(content))}
    matrices = [
        name
        for name, (shape, kind) in variables.items()
        if (len(shape) == 2 and min(shape) > 1 and kind not in _NOT_NUMERIC) or name == "Problem"
    ]
    chosen = [name for name in matrices if (name == wanted if wanted else name in _USUAL_VARIABLES)]
    chosen = chosen if chosen or wanted else matrices
    packed = io.BytesIO()
    if len(chosen) == 1:
        shape, kind = variables[chosen[0]]
        if (max(shape) if kind in ("sparse", "logical") else shape[0] * shape[1]) > most_cells:
            raise ValueError(f"a matrix of {shape[0]:,} × {shape[1]:,} is above the limit")
        matrix = scipy.io.loadmat(io.BytesIO(content), variable_names=chosen, spmatrix=False)[chosen[0]]
        if kind == "struct":  # as the SuiteSparse collection saves its matrices
            matrix = matrix["A"][0, 0]
        if scipy.sparse.issparse(matrix):
            matrix.tocsc().check_format(full_check=True)
        scipy.sparse.save_npz(packed, scipy.sparse.coo_array(matrix), compressed=False)
    return {"matrices": matrices, "chosen": chosen}, packed.getvalue()


if __name__ == "__main__":
    try:
        facts, npz = convert(sys.stdin.buffer.read(), sys.argv[1], int(sys.argv[2]))
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
    sys.stdout.buffer.write(json.dumps(facts).encode() + b"\n" + npz)
