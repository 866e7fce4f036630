VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(VERSION) || echo python3)
VENV ?= .venv
TOOLS ?= .tools
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(abspath $(TOOLS))/bin:$(PATH)

.PHONY: demo test test-k8s lint bench tools

demo: $(VENV)/.has-product
	$(BIN)/python -m dlinkpred.demo

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -n 2 --dist loadfile --ignore tests/kubernetes

test-k8s: $(VENV)/.has-test $(VENV)/.has-k8s tools
	$(BIN)/python -m pytest tests/kubernetes

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# implicit is built from source, and would build for any CUDA that it finds.
bench: export IMPLICIT_DISABLE_CUDA = 1
bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(ONLY)

# The S3 server and the Kubernetes programs that some tests start. Needs micromamba.
tools: $(TOOLS)/.ready

$(TOOLS)/.ready:
	micromamba create -y -q -p $(abspath $(TOOLS)) -c conda-forge \
		minio-server etcd kubernetes-server kubernetes-client kubernetes-helm
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
