# Client packages for Python, Ruby and Go.
libbridge_a_SOURCES += bridge/dispatch/summary.h
