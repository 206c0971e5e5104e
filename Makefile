BIN := .venv/bin
READY := .venv/.installed
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal

.PHONY: verdict study test test-slow test-lowest lint lab bench install clean

verdict: $(READY)  ## Run the quick poll study, and print its verdict
	$(BIN)/simkit run params/polls/quick.yaml

study: $(READY)  ## Run the quick reaction study, and print its verdict
	$(BIN)/simkit run params/reactions/quick.yaml

test: lint  ## Lint, check types and imports, and run the quick tests
	$(PYTEST) -m "not slow"

# Many of these start a new Python, which must not compile the package each time.
test-slow: $(READY)  ## Run the other tests: notebooks, real models and data, installs and browsers
	$(BIN)/python -m compileall -q simkit
	$(PYTEST) -m slow

test-lowest:  ## Run the tests on the lowest version of each library that pyproject.toml allows
	sh scripts/test_lowest.sh $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: $(READY)  ## Open the explorer in JupyterLab
	$(BIN)/jupyter lab --ServerApp.root_dir=. notebooks/explore.ipynb

bench: $(READY)  ## Time each baseline beside our version, and write the tables of docs/performance.md
	$(BIN)/python -m pip install --quiet bert-score
	$(BIN)/python benchmarks/publish.py $(ARGS)

install: $(READY)

$(READY): environment.yml pyproject.toml scripts/install.sh
	sh scripts/install.sh
	touch $@

clean:  ## Remove the environments. Outputs and the reply cache stay.
	rm -rf .venv .venv-lowest
