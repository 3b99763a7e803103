# Python 3.11 or later and make are all that is needed. Everything else goes into .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test slow lint docs screenshots benchmarks qt

run: qt
	@if [ "$$(uname)" != Linux ] || [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ]; then \
		$(BIN)/evframe-gui example:customers; \
	else \
		echo "There is no display, so the example runs on the command line."; \
		mkdir -p build && $(BIN)/evframe cluster example:customers --report "$(CURDIR)/build/report.html"; \
	fi

test: qt
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

slow: qt
	@sh .ci/system-packages screen
	$(BIN)/pytest -q -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/sphinx-build -q -W --keep-going docs build/site

screenshots: qt
	$(BIN)/python docs/screenshots.py

# DATA is the folder of public data sets that docs/benchmarks.md lists.
benchmarks: qt
	$(BIN)/uv pip install -q --python $(BIN)/python --no-deps -r benchmarks/peers.txt
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)",speed growth)

qt: $(READY)
	@sh .ci/system-packages qt

$(READY): pyproject.toml uv.lock
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("evframe needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	@test -x $(BIN)/uv || { sh .ci/system-packages venv $(PYTHON) && $(PYTHON) -m venv .venv && $(BIN)/python -m pip install -q uv; }
	UV_PROJECT_ENVIRONMENT=.venv $(BIN)/uv sync -q --frozen --inexact --python $(BIN)/python
	@touch $@
