# Built by tools/fuzz, which supplies libFuzzer.
fuzzers = tests/fuzz/call tests/fuzz/filter tests/fuzz/reply tests/fuzz/transport tests/fuzz/znode

EXTRA_PROGRAMS = $(fuzzers)
CLEANFILES += $(fuzzers)
EXTRA_DIST += tests/fuzz/corpus tests/fuzz/fuzz.h
