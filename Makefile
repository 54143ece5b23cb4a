# make           builds the programs into build/bin
# make deps      installs the Debian packages that building and testing need
# make demo      runs the pipeline on a made-up stream for a few seconds
# make test      runs the tests; test-sanitized runs them under ASan and UBSan
# make fuzz      runs each fuzzer for FUZZ_SECONDS (120); test-fuzz is a short, seeded pass
# make test-spark  installs pyspark with micromamba, and tests cms-spark on a local cluster
# make lint      checks the code and the manual; lint-deps installs what that needs, and the
#                programs without which a few tests are skipped
# make bench     times the programs beside their peers, which it installs with micromamba
# make dist      packs the last commit as build/cms-VERSION.tar.gz
# make test-aarch64  cross-builds the core programs, and compares their reports under qemu
# make install   honours PREFIX and DESTDIR, as does uninstall

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O3 -g
CXXFLAGS ?= $(CFLAGS)

COMPRESSORS = zlib1g-dev libbz2-dev liblzma-dev libzstd-dev liblz4-dev libisal-dev
PACKAGES = build-essential libxxhash-dev libsimdjson-dev libncurses-dev libpcre2-dev libarchive-dev \
	$(COMPRESSORS) netcat-openbsd bzip2 xz-utils bats python3 zstd tmux gnuplot-nox graphviz procps libfaketime time
LINT_PACKAGES = clang-22 libclang-rt-22-dev clang-format-22 clang-tidy-22 shellcheck mandoc flake8 \
	mypy prometheus chromium ncat netcat-traditional busybox systemd rsyslog

WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers $(WERROR)
SOURCE_FLAGS = -D_GNU_SOURCE -Itools/lib
# Fused multiply-adds round differently, and reports must be the same on every machine.
C_FLAGS = -std=c23 -pthread -ffp-contract=off -fno-math-errno -Wstrict-prototypes $(WARNINGS) $(SOURCE_FLAGS)
CXX_FLAGS = -std=c++23 -DNDEBUG -DSIMDJSON_THREADS_ENABLED=1 $(WARNINGS) $(SOURCE_FLAGS)
# Shared, these would bring in XML and cryptography, and double the time that each stage takes to start.
STATIC_LIBRARIES = -Wl,-Bstatic -lpcre2-8 -larchive -lz -lbz2 -llzma -lzstd -llz4 -Wl,-Bdynamic
LIBRARIES = -pthread -Wl,--as-needed -lsimdjson -lisal -lstdc++ $(STATIC_LIBRARIES) -lncursesw -ltinfo -lm

# Each *_kernel.c is compiled once for each instruction set; tools/lib/base/cpu.c chooses.
KERNEL_FLAGS_avx2 = -DKERNEL_AVX2 -mavx2 -mbmi -mbmi2 -mpopcnt
KERNEL_FLAGS_avx512 = -DKERNEL_AVX512 $(filter -m%,$(KERNEL_FLAGS_avx2)) -mavx512f -mavx512bw \
	-mavx512dq -mavx512vl -mavx512vbmi2 -mavx512vnni -mprefer-vector-width=512
KERNEL_SETS = $(if $(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512)

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
SOURCES := $(sort $(shell find tools tests -name '*.[ch]' -o -name '*.cpp'))
KERNELS = $(filter %_kernel.c,$(SOURCES))
LIBRARY = $(BUILD)/libcms.a
LIBRARY_OBJECTS := $(call objects,$(filter tools/lib/%.c tools/lib/%.cpp,$(SOURCES))) \
	$(foreach set,$(KERNEL_SETS),$(KERNELS:%.c=$(BUILD)/obj/%.$(set).o))
NAMES = $(notdir $(wildcard tools/cms-*))
PROGRAMS = $(NAMES:%=$(BUILD)/bin/%)
TEST_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c tests/accuracy/*.c))
PAGES = $(wildcard man/*.[157])

.PHONY: all toolchain deps lint-deps demo test test-programs test-sanitized test-samples test-spark lint bench \
	fuzzers fuzz test-fuzz test-aarch64 dist install uninstall clean
.SECONDARY:
.SECONDEXPANSION:

all: $(PROGRAMS)

$(BUILD)/bin/%: $$(call objects,$$(wildcard tools/$$*/*.c tools/$$*/*/*.c)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(BUILD)/bin/cms-spark: tools/cms-spark/cms_spark.py
	install -D $< $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBRARY) $(LIBRARIES) $(LDLIBS)

$(LIBRARY): $(LIBRARY_OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

# Says in one line what is missing, before the compiler says it in hundreds.
HEADERS = xxhash.h curses.h simdjson.h pcre2.h archive.h isa-l/igzip_lib.h zlib.h zstd.h lz4.h
preprocesses = printf $(1) | $(CC) $(CPPFLAGS) -E - >/dev/null 2>&1
toolchain:
	@$(if $(shell $(call preprocesses,'\043if __GNUC__ < 16 && __clang_major__ < 22\n\043error\n\043endif') || echo no),\
		$(error cms needs GCC 16 or later, which $(CC) is not: name one with CC= and CXX=))
	@$(if $(shell $(call preprocesses,'\043if !__has_include(<%s>)\n\043error\n\043endif\n' $(HEADERS)) || echo no),\
		$(error a library that cms needs is missing: run 'make deps'))

define compile_c
@mkdir -p $(@D)
$(CC) $(C_FLAGS) $(CPPFLAGS) $(CFLAGS) $(1) -MMD -MP -c -o $@ $<
endef

$(BUILD)/obj/%.o: %.c | toolchain
	$(call compile_c)

$(BUILD)/obj/%.avx2.o: %.c | toolchain
	$(call compile_c,$(KERNEL_FLAGS_avx2))

$(BUILD)/obj/%.avx512.o: %.c | toolchain
	$(call compile_c,$(KERNEL_FLAGS_avx512))

$(BUILD)/obj/%.o: %.cpp | toolchain
	@mkdir -p $(@D)
	$(CXX) $(CXX_FLAGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
define apt_install
dpkg -s $(1) >/dev/null 2>&1 || { $(AS_ROOT) apt-get update && \
	$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(1); }
endef

deps:
	$(call apt_install,$(PACKAGES))

lint-deps:
	$(call apt_install,$(LINT_PACKAGES))

# These build in a make of their own, which starts after `deps` has brought the libraries.
SUBMAKE = $(MAKE) --no-print-directory -j$(shell nproc)
IN_BUILD = CMS_BUILD=$(abspath $(BUILD))

demo test: | $(filter deps,$(MAKECMDGOALS))

demo:
	$(SUBMAKE) all
	$(IN_BUILD) ./pipeline.sh --demo 12 --window 6 --tau 3000

test-programs: all $(TEST_PROGRAMS)

test:
	$(SUBMAKE) test-programs
	$(IN_BUILD) bats tests

# Sanitized loops do not vectorise, so only the portable copy of the products is checked.
ifdef CMS_SANITIZED
$(KERNEL_SETS:%=$(BUILD)/obj/tools/lib/sketch/countmin/cells_kernel.%.o): override CFLAGS = -O3 -g
endif

SANITIZERS = -O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all
test-sanitized:
	CMS_SANITIZED=1 $(MAKE) test BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZERS)'

FUZZERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
$(FUZZERS): override LDFLAGS += -fsanitize=fuzzer -fsanitize-link-c++-runtime
$(BUILD)/tests/fuzz/results: $(call objects,$(filter-out %/main.c,$(filter tools/cms-report/%.c,$(SOURCES))))
$(BUILD)/tests/fuzz/distinct: $(call objects,$(addprefix tools/cms-distinct/,counts saved))
$(BUILD)/tests/fuzz/topk: $(call objects,$(addprefix tools/cms-topk/,listing saved))
$(BUILD)/tests/fuzz/window_filter: $(call objects,tools/cms-bloom/window_file)
fuzzers: $(FUZZERS)

# Clang's check of pointer overflow objects to NULL + 0, as in an empty slice; GCC's is kept.
FUZZ_SECONDS ?= 120
fuzz: FUZZ_LIMIT = -max_total_time=$(FUZZ_SECONDS)
test-fuzz: FUZZ_LIMIT = -runs=3000
fuzz test-fuzz:
	$(SUBMAKE) all
	CMS_SANITIZED=1 $(SUBMAKE) fuzzers BUILD=$(BUILD)/fuzz CC=clang-22 CXX=clang++-22 \
		CFLAGS='$(SANITIZERS) -O1 -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow'
	PATH=$(abspath $(BUILD))/bin:$$PATH tests/fuzz/run $(BUILD)/fuzz/tests/fuzz $(FUZZ_LIMIT) $(TARGETS)

# Real logs with known answers, which are not part of the repository.
test-samples:
	$(if $(SAMPLES),,$(error give the folder of samples as SAMPLES=DIRECTORY))
	$(SUBMAKE) all
	$(IN_BUILD) CMS_SAMPLES=$(abspath $(SAMPLES)) bats tests/samples

# Only cms-spark needs pyspark and Java, which come from conda-forge.
SPARK_ENVIRONMENT ?= $(abspath $(BUILD))/spark
$(SPARK_ENVIRONMENT)/bin/pyspark:
	micromamba create -q -y -p $(SPARK_ENVIRONMENT) -c conda-forge pyspark openjdk=17

test-spark: $(SPARK_ENVIRONMENT)/bin/pyspark
	$(SUBMAKE) all
	$(IN_BUILD) CMS_SAMPLES=$(abspath $(SAMPLES)) CMS_SPARK=$(SPARK_ENVIRONMENT) bats tests/spark

# Debian's libsimdjson-dev can be had for one architecture at a time, so only the library is added.
# ISA-L's library too would displace the native one, so it is unpacked here.
CROSS = --target=aarch64-linux-gnu
CROSS_PACKAGES = clang-22 lld-22 g++-aarch64-linux-gnu qemu-user libncurses-dev:arm64 \
	libpcre2-dev:arm64 libarchive-dev:arm64 $(patsubst %,%:arm64,$(filter-out libisal-dev,$(COMPRESSORS))) \
	$(firstword $(shell dpkg-query -W -f '$${Depends}' libsimdjson-dev)):arm64
test-aarch64:
	$(AS_ROOT) dpkg --add-architecture arm64
	$(call apt_install,$(CROSS_PACKAGES))
	$(SUBMAKE) all
	mkdir -p $(BUILD)/aarch64
	ln -sf /usr/lib/aarch64-linux-gnu/libsimdjson.so.*.* $(BUILD)/aarch64/libsimdjson.so
	cd $(BUILD)/aarch64 && apt-get download libisal2:arm64 && dpkg -x libisal2_*.deb isal && \
		ln -sf isal/usr/lib/*/libisal.so.2 . && ln -sf libisal.so.2 libisal.so
	$(SUBMAKE) all BUILD=$(BUILD)/aarch64 WERROR=-Werror LDFLAGS='-fuse-ld=lld -L$(BUILD)/aarch64' \
		CC='clang-22 $(CROSS)' CXX='clang++-22 $(CROSS)' AR=aarch64-linux-gnu-ar
	$(IN_BUILD) CMS_CROSS=$(abspath $(BUILD))/aarch64 bats tests/aarch64

SCRIPTS = pipeline.sh tools/completion.bash tests/fuzz/run .ci/run $(wildcard tests/*.bash tests/*.bats tests/*/*.bats)

STRICT_BUILD ?= $(BUILD)/strict
lint:
	$(SUBMAKE) test-programs BUILD=$(STRICT_BUILD) WERROR=-Werror
	clang-format-22 --dry-run -Werror $(SOURCES)
	printf '%s\n' $(filter %.c,$(SOURCES)) | xargs -P$(shell nproc) -I{} clang-tidy-22 --quiet {} -- $(C_FLAGS)
	clang-tidy-22 --quiet $(KERNELS) -- $(C_FLAGS) $(KERNEL_FLAGS_$(lastword $(KERNEL_SETS)))
	clang-tidy-22 --quiet $(filter %.cpp,$(SOURCES)) -- $(CXX_FLAGS)
	shellcheck -x $(SCRIPTS)
	flake8 --max-line-length 100 tools tests
	mypy --strict --cache-dir $(BUILD)/mypy --ignore-missing-imports tools/cms-spark tests/bench
	mandoc -Tlint -Wwarning $(PAGES)

PEERS ?= $(abspath $(BUILD))/peers
$(PEERS)/bin/duckdb:
	micromamba create -q -y -p $(PEERS) -c conda-forge duckdb-cli polars

bench: $(PEERS)/bin/duckdb
	$(SUBMAKE) all
	$(IN_BUILD) CMS_PEERS=$(PEERS) CMS_SAMPLES=$(abspath $(SAMPLES)) CMS_SPARK=$(SPARK_ENVIRONMENT) \
		python3 -B tests/bench/bench.py $(CASES)

RELEASE = cms-$(shell sed -n 's/.*PROGRAM_VERSION "\(.*\)"/\1/p' tools/lib/base/program.h)
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=$(RELEASE)/ -o $(BUILD)/$(RELEASE).tar.gz HEAD

BIN_DIRECTORY = $(DESTDIR)$(PREFIX)/bin
COMPLETION_DIRECTORY = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
installed_page = $(DESTDIR)$(PREFIX)/share/man/man$(subst .,,$(suffix $(1)))/$(notdir $(1))

install: all
	install -D -t '$(BIN_DIRECTORY)' $(PROGRAMS)
	install pipeline.sh '$(BIN_DIRECTORY)/cms-pipeline'
	install -D -m 644 tools/completion.bash '$(COMPLETION_DIRECTORY)/cms-pipeline'
	$(foreach name,$(NAMES),ln -sf cms-pipeline '$(COMPLETION_DIRECTORY)/$(name)' &&) true
	$(foreach page,$(PAGES),install -D -m 644 $(page) '$(call installed_page,$(page))' &&) true

uninstall:
	$(RM) $(foreach name,$(NAMES) cms-pipeline,'$(BIN_DIRECTORY)/$(name)' \
		'$(COMPLETION_DIRECTORY)/$(name)') \
		$(foreach page,$(PAGES),'$(call installed_page,$(page))')

clean:
	$(RM) -r $(BUILD)
