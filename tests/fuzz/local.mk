# Built by tools/fuzz, which supplies libFuzzer.
fuzzers = tests/fuzz/call tests/fuzz/reply tests/fuzz/znode

EXTRA_PROGRAMS = $(fuzzers)
CLEANFILES += $(fuzzers)
EXTRA_DIST += tests/fuzz/corpus tests/fuzz/fuzz.h

.PHONY: fuzzers
fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) LDFLAGS=-fsanitize=fuzzer $(fuzzers)
