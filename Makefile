# Each target installs what it needs, so any of them can be the first command on a new machine.

BIN := .venv/bin
INSTALLED := .venv/installed
LOWEST := .venv/lowest
# Tests often wait, so five fill two cores. xdist's own order would leave the longest files to the end.
PARALLEL := --numprocesses=5 --dist=loadfile --no-loadscope-reorder
# Tests start hundreds of processes, each of which would otherwise compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo run play test test-long test-lowest simulate faults lint protos refusals bench install lock
.PHONY: partitions test-upgrade released-protos stored-floor

demo: install ## Play both games on a temporary floor, and audit it
	@$(BIN)/croupier demo

run: install ## Keep a demo floor with bots going
	@$(BIN)/croupier up --bots

play: install ## Sit down among bots
	@$(BIN)/croupier play

test: install ## Run the tests; ARGS goes to pytest
	@scripts/install-servers --for-tests
	@scripts/install-browser
	@scripts/install-node-example
	$(BIN)/pytest $(PARALLEL) $(ARGS)

test-lowest: install ## Run the tests on the lowest versions allowed, in the venv LOWEST
	@scripts/install-lowest $(LOWEST)
	$(LOWEST)/bin/pytest $(PARALLEL) $(ARGS)

test-long: install ## Run the soaks, fault runs and exhaustive checks
	$(BIN)/pytest -m long --timeout=0 $(ARGS)

test-upgrade: install ## Install release 0.1.0 from git, and upgrade a floor that it ran
	@scripts/install-node-example
	$(BIN)/pytest -m long --timeout=0 tests/released/test_upgrade.py $(ARGS)

faults: install ## Kill real processes under load; ARGS such as --kills 200 --seed 1
	$(BIN)/python -m tests.faults $(ARGS)

partitions: install ## Cut and delay the links between hosts under load; needs root; ARGS such as --seed 1
	@scripts/install-network-tools
	$(BIN)/python -m tests.faults.partitions $(ARGS)

simulate: $(INSTALLED) ## Run the seeded simulator for long; SEEDS is N or FIRST..LAST
	$(BIN)/python -m tests.simulator --seeds $(or $(SEEDS),1..450)

lint: $(INSTALLED) ## Check style, types, layers, protos and the generated code
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/buf lint
	$(BIN)/buf breaking --against tests/released/protos.binpb
	scripts/check-generated

protos: $(INSTALLED) ## Generate the Python code from the protos
	scripts/generate-protos

released-protos: $(INSTALLED) ## At a release: keep the protos that later ones must not break
	$(BIN)/buf breaking --against tests/released/protos.binpb
	$(BIN)/buf build --exclude-source-info --output tests/released/protos.binpb

stored-floor: install ## At a release: keep a floor that later ones must open; needs VERSION
	PYTHONPATH=$(CURDIR)/tests/released/years_ago $(BIN)/python -m tests.released.stored_floor \
		tests/released/$(or $(VERSION),$(error Name the release, as in VERSION=0.2.0))

refusals: $(INSTALLED) ## Write docs/refusals.md from the code
	$(BIN)/python -m tests.manual.refusals_page > docs/refusals.md

bench: install ## Measure Croupier beside its peers
	@$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[bench]'
	@$(BIN)/python -m compileall -q src services
	$(BIN)/python -m bench $(ARGS)

install: $(INSTALLED)
	@scripts/install-servers

$(INSTALLED): pyproject.toml requirements.lock
	@scripts/install-python
	@touch $@

lock: ## Pin the dependencies again; needs uv
	uv pip compile --quiet --universal --no-header --no-annotate --all-extras \
		--python-version 3.11 pyproject.toml --output-file requirements.lock
