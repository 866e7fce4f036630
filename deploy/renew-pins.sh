#!/usr/bin/env bash
# Pins the newest versions that pyproject.toml allows, for the Python of the Dockerfile. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."

pin() {
    uv pip compile --quiet --upgrade --no-annotate --python-version "$(cat .python-version)" --python-platform x86_64-manylinux_2_36 \
        --custom-compile-command deploy/renew-pins.sh "$@"
}

pin pyproject.toml --extra s3 --output-file deploy/requirements.txt
printf '%s\n' hatchling uv | pin - --output-file deploy/build-requirements.txt
