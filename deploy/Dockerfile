# One image for the runner, the scheduler and the workers. From the top of the checkout:
#   docker build -f deploy/Dockerfile -t dlinkpred:0.1.0 .
FROM python:3.15.1-slim-bookworm AS base

FROM base AS build
WORKDIR /build
# Bytecode is compiled now, because a read-only container would compile it at every start.
ENV PATH=/build/tools/bin:$PATH UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
COPY deploy/build-requirements.txt deploy/requirements.txt ./
RUN python -m pip install --no-cache-dir --target tools --constraint build-requirements.txt uv
RUN uv venv /opt/dlinkpred \
    && uv pip install --python /opt/dlinkpred --no-deps --only-binary :all: --requirements requirements.txt
COPY README.md pyproject.toml source/
COPY dlinkpred source/dlinkpred
RUN uv build --wheel --build-constraints build-requirements.txt --out-dir wheels source \
    && uv pip install --python /opt/dlinkpred --no-deps wheels/*.whl \
    && uv pip check --python /opt/dlinkpred

FROM base
# LightGBM's wheel links to the system's OpenMP library.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /opt/dlinkpred --no-create-home dlinkpred \
    && install --directory --owner dlinkpred --group root --mode 0770 /scratch
COPY --from=build /opt/dlinkpred /opt/dlinkpred
# Kernels are compiled for the processor that runs them, so their cache cannot be part of the image.
ENV PATH=/opt/dlinkpred/bin:$PATH HOME=/opt/dlinkpred PYTHONUNBUFFERED=1 \
    TMPDIR=/scratch NUMBA_CACHE_DIR=/scratch/numba XDG_CACHE_HOME=/scratch/cache MPLCONFIGDIR=/scratch/matplotlib
USER 10001:10001
WORKDIR /opt/dlinkpred
CMD ["dlinkpred", "--help"]
