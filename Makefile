# On Debian and Ubuntu each target installs what it needs. Elsewhere it says what to install.

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
TEST_JOBS ?= 3
SEEDS ?= 0..100000
# Public sample files. Without them, the tests that read them are reported as skipped.
WAYBILL_CORPUS ?= $(abspath ../shared/corpus)
WAYBILL_TEST_TOOLS ?= $(HOME)/.cache/waybill-test

export CARGO WAYBILL_CORPUS WAYBILL_TEST_TOOLS
# Holds Node when the system's is missing or too old.
export PATH := $(WAYBILL_TEST_TOOLS)/bin:$(PATH)

BIN := $(CARGO_TARGET_DIR)/debug
HAS_DESKTOP := $(DISPLAY)$(WAYLAND_DISPLAY)$(filter-out Linux,$(shell uname))
NODE_TEST := env node --test --test-reporter=spec

.PHONY: run build test test-rust test-ui test-cli test-desktop test-shells test-portable test-windows lint format types \
	package idle-code check-platforms soak mutants bench setup-hub setup-desktop setup-test setup-shells setup-windows
.NOTPARALLEL:

## The tray app, or the hub alone where there is no display
ifneq ($(HAS_DESKTOP),)
run: setup-desktop
	$(CARGO) build --locked --workspace
	@echo 'In another terminal, try: $(BIN)/waybill send --to desktop Hello'
	$(BIN)/waybill-desktop
else
run: setup-hub
	$(CARGO) build --locked -p waybill
	@echo 'In another terminal, try: $(BIN)/waybill send --to log Hello'
	$(BIN)/waybill run
endif

## Both programs and the Rust tests, together so that dependencies are built once
build: setup-desktop
	$(CARGO) build --locked --workspace --all-targets

test: setup-test test-rust test-ui test-cli test-desktop

test-rust: setup-test build
	$(CARGO) test --locked --workspace --no-fail-fast -- $(if $(wildcard $(WAYBILL_CORPUS)),--include-ignored)

test-ui: ui/node_modules/.package-lock.json
	cd ui && npm test

test-cli: setup-test build node_modules/.package-lock.json
	$(NODE_TEST) --test-concurrency=$(TEST_JOBS) $$(find tests -name '*.test.*js' -not -path 'tests/desktop/*' -not -path 'tests/shells/*' | sort)

test-desktop: setup-test build node_modules/.package-lock.json ui/node_modules/.package-lock.json
	$(NODE_TEST) --test-concurrency=2 $$(find tests/desktop -name '*.test.*js' | sort)

## The tray in GNOME Shell and Sway. Saves screenshots in target/screenshots.
test-shells: setup-shells build
	$(NODE_TEST) tests/shells/tray.test.js

## The command-line tests that apply on every system. Without make: node tests/portable.js
test-portable: build node_modules/.package-lock.json
	env node tests/portable.js --test-concurrency=$(TEST_JOBS)

## The same tests under Wine, with both programs built for Windows
test-windows: setup-windows node_modules/.package-lock.json
	scripts/test-windows.sh --test-concurrency=$(TEST_JOBS)

lint: node_modules/.package-lock.json ui/node_modules/.package-lock.json
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	env npx eslint --max-warnings 0 .
	cd ui && npm run check

format:
	$(CARGO) fmt --all

## Rewrites the window's TypeScript types from the Rust ones
types: setup-hub
	WAYBILL_WRITE_TYPES=1 $(CARGO) test --locked -p waybill-hub --test typescript

package: setup-desktop
	packaging/package.sh

## Lists anew the functions that an idle hub runs, for the linker. Needs valgrind.
idle-code: IDLE_MAP = $(abspath $(CARGO_TARGET_DIR))/waybill.map
idle-code: setup-hub
	$(CARGO) rustc --locked --release -p waybill --bin waybill -- -C strip=none -C link-arg=-Wl,-Map=$(IDLE_MAP)
	scripts/list-idle-code.sh $(CARGO_TARGET_DIR)/release/waybill $(IDLE_MAP) >$(CARGO_TARGET_DIR)/idle-code.ld
	mv $(CARGO_TARGET_DIR)/idle-code.ld src-tauri/linker/

check-platforms: setup-desktop
	packaging/check-platforms.sh

## The long forms of the fault tests
soak: setup-test build
	WAYBILL_STRIDE=1 WAYBILL_SEEDS=$(SEEDS) $(CARGO) test --locked --release -p waybill-engine
	WAYBILL_FUZZ_RUNS=2000 $(CARGO) test --locked --release -p waybill-connectors --test sources fuzz
	WAYBILL_FUZZ_RUNS=100 $(CARGO) test --locked --release -p waybill-connectors --test mail fuzz
	WAYBILL_KILLS=1000 $(NODE_TEST) tests/faults/kills.test.js
	WAYBILL_STRIDE=1 $(NODE_TEST) $$(grep -rl --include="*.test.js" killAtEachPoint tests) tests/away/control.test.js

## Shows that the engine's tests can fail. Needs cargo-mutants, which lists the survivors and exits with 2.
mutants: setup-test
	env node tests/faults/classic.js
	$(CARGO) mutants --package waybill-engine --output $(CARGO_TARGET_DIR) \
		--file '**/intake/{ingest,drain,routing,judge,enqueue}.rs' --file '**/dispatch/*.rs' --file '**/health/fold.rs'

## BENCH names some of the parts in tests/bench/run.js. NODE_RED is a command that starts Node-RED.
bench: setup-test
	$(CARGO) build --locked --release --workspace
	WAYBILL_BIN_DIR=$(CARGO_TARGET_DIR)/release env node tests/bench/run.js $(BENCH)

setup-hub setup-desktop setup-test setup-shells setup-windows:
	@scripts/setup.sh $(@:setup-%=%)

node_modules/.package-lock.json: package-lock.json | setup-desktop
	env npm ci --no-audit --no-fund

ui/node_modules/.package-lock.json: ui/package-lock.json | setup-desktop
	cd ui && npm ci --no-audit --no-fund
