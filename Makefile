PYTHON ?= python3
BIN := .venv/bin
SOURCE := cli core parsers remote tui
# OpenSearch runs as `nobody`, who must be able to read this folder.
export OPENSEARCH_PREFIX ?= /var/tmp/condortop-opensearch
export KUBERNETES_PREFIX ?= /var/tmp/condortop-kubernetes
# Tests with these markers need a server or root, and have targets of their own.
NO_SERVER := not pool and not containers and not kubernetes and not opensearch

.PHONY: demo test test-slow test-pool test-containers test-kubernetes test-log-host test-opensearch test-oldest test-newest lint bench screenshots clean

demo: .venv/ready
	$(BIN)/condortop --demo

test: .venv/ready
	$(BIN)/pytest -q -n auto -m '$(NO_SERVER) and not slow'

test-slow: .venv/ready
	$(BIN)/pytest -q -n auto -m '$(NO_SERVER) and slow'

test-pool: .venv/ready
	$(BIN)/pytest -q -m pool

test-containers: .venv/ready
	$(BIN)/pytest -q -m containers

# Starts a real API server on loopback, and stops it.
test-kubernetes: .venv/ready $(KUBERNETES_PREFIX)
	$(BIN)/pytest -q -m kubernetes

$(KUBERNETES_PREFIX):
	micromamba create -q -y -p $@ -c conda-forge kubernetes-server kubernetes-client etcd

# Starts a real sshd, reads folders through it as a log host's, and stops it.
test-log-host: .venv/ready
	$(BIN)/pytest -q -m slow tests/saved/test_log_host.py

# Starts a real OpenSearch, loads it through rsyslog, and stops it.
test-opensearch: .venv/ready $(OPENSEARCH_PREFIX)
	$(BIN)/pytest -q -m opensearch

$(OPENSEARCH_PREFIX):
	micromamba create -q -y -p $@ -c conda-forge opensearch

# The tests again, with every library at the lower bound that pyproject.toml states.
test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	$(PYTHON) -m tests.oldest > .venv-oldest/bounds.txt
	.venv-oldest/bin/pip install -q -c .venv-oldest/bounds.txt -e '.[test]'
	.venv-oldest/bin/pytest -q -n auto -m '$(NO_SERVER) and not slow'

# The tests again, for PYTHON=the newest Python.
test-newest:
	$(PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/pip install -q -e '.[test]'
	.venv-newest/bin/pytest -q -n auto -m '$(NO_SERVER) and not slow'

# mypy cannot see through the default editable install, so it gets a strict one, redone each time.
lint: .venv/ready
	test -d .venv-lint || $(PYTHON) -m venv .venv-lint
	.venv-lint/bin/pip install -q -e '.[lint]' --config-settings editable_mode=strict
	.venv-lint/bin/ruff check .
	.venv-lint/bin/ruff format --check .
	.venv-lint/bin/mypy -p condortop

# An installed condortop has its bytecode, and without it every start would compile the source again.
bench: .venv/ready
	$(BIN)/pip install -q -e '.[bench]'
	$(BIN)/python -m compileall -q $(SOURCE)
	$(BIN)/python -m benchmarks $(ROWS)

screenshots: .venv/ready
	$(BIN)/pip install -q -e '.[screenshots]'
	$(BIN)/python -m screenshots.make
	$(BIN)/python -m screenshots.animate

clean:
	rm -rf .venv .venv-lint .venv-oldest .venv-newest build dist *.egg-info

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[test]'
	$(BIN)/python -m compileall -q $(SOURCE)
	touch $@
