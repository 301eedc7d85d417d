# Short-cuts over CMake. Each first installs the Debian packages that it needs and that are missing.

BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
TEST_FLAGS ?=
TRIPLE ?= aarch64-linux-gnu
SCAN ?= /usr/share/mricron/templates/ch2.nii.gz

BUILD_PACKAGES := $(shell cat .ci/packages-build.txt)
TEST_PACKAGES := $(shell cat .ci/packages-test.txt)

# $(call build,MORE PACKAGES,TARGETS). CMake runs each time, to find packages that are new.
define build
	@.ci/install-packages $(BUILD_PACKAGES) $(1)
	@cmake -S . -B $(BUILD) --log-level=WARNING $(if $(wildcard $(BUILD)/build.ninja),,-G Ninja \
	  -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19) \
	  $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $$(nproc) --target $(2)
endef

.PHONY: all cross-runtime test demo pictures bench vscode install package clean
.NOTPARALLEL:

all:
	$(call build,,all)

# The runtime that executables built with --triple=$(TRIPLE) link.
cross-runtime:
	@.ci/install-packages $(BUILD_PACKAGES) g++-$(subst _,-,$(TRIPLE))
	@cmake -S . -B $(BUILD)/$(TRIPLE) --log-level=WARNING -G Ninja -DDSLC_RUNTIME_ONLY=ON \
	  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=$(firstword $(subst -, ,$(TRIPLE))) \
	  -DCMAKE_C_COMPILER=$(TRIPLE)-gcc -DCMAKE_CXX_COMPILER=$(TRIPLE)-g++
	@cmake --build $(BUILD)/$(TRIPLE) --parallel $$(nproc) --target dsl_runtime
	@install -D -m 644 -t $(BUILD)/lib/dslc/$(TRIPLE) $(BUILD)/$(TRIPLE)/lib/dslc/libdsl_runtime.a

test: cross-runtime
	$(call build,$(TEST_PACKAGES),all unit_tests)
	@/usr/bin/python3 test/run_tests.py $(BUILD) $(TEST_FLAGS)

demo:
	$(call build,mricron-data,all)
	$(BUILD)/bin/dslc docs/examples/render.dsl -o $(BUILD)/render
	$(BUILD)/render -scan $(SCAN) -o $(BUILD)/demo.png
	@echo "The picture is $(abspath $(BUILD))/demo.png"

pictures:
	$(call build,$(TEST_PACKAGES) python3-pydicom,all)
	PATH=$(abspath $(BUILD))/bin:$$PATH PYTHONPATH=$(CURDIR)/stdlib/python \
	  /usr/bin/python3 -B docs/pictures/draw.py

# Every executable file in test/bench is a benchmark. It finds the compiler through DSLC.
bench:
	$(call build,$(TEST_PACKAGES),all)
	@failed=; for benchmark in $$(find test/bench -maxdepth 1 -type f -executable | sort); do \
	  echo "== $$benchmark"; DSLC=$(abspath $(BUILD))/bin/dslc $$benchmark || failed="$$failed $$benchmark"; \
	done; [ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }

docs/modules.md: $(wildcard stdlib/*.dsl) test/stdlib/Inputs/modules_page.py
	python3 test/stdlib/Inputs/modules_page.py stdlib > $@.new && mv $@.new $@

%/node_modules: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund && touch node_modules

vscode: compiler/editor/vscode/node_modules
	cd compiler/editor/vscode && npm run -s package

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

package:
	$(call build,dpkg-dev file,package)

clean:
	rm -rf $(BUILD)
