# hbridge-shell links only what it uses, to start quickly.

bin_PROGRAMS += hbridge-shell
hbridge_shell_SOURCES = \
	shell/commands.c shell/commands.h \
	shell/completion.c shell/completion.h \
	shell/describe.c \
	shell/gateway.c shell/gateway.h \
	shell/handlers.h \
	shell/main.c \
	shell/namespaces.c \
	shell/output.c shell/output.h \
	shell/parameters.c shell/parameters.h \
	shell/prompt.c shell/prompt.h \
	shell/reads.c \
	shell/schema.c \
	shell/script.c shell/script.h \
	shell/syntax.c shell/syntax.h \
	shell/tables.c \
	shell/transport.c shell/transport.h \
	shell/units.c shell/units.h \
	shell/value.c shell/value.h \
	shell/writes.c
hbridge_shell_LDADD = libcommon.a libthriftidl.a $(THRIFT_C_LIBS) $(EDIT_LIBS) $(OPENSSL_LIBS) \
	$(GLIB_LIBS)
dist_man_MANS = shell/hbridge-shell.1

check_PROGRAMS += tests/unit/shell-syntax-test
tests_unit_shell_syntax_test_SOURCES = tests/unit/shell-syntax-test.c \
	shell/parameters.c shell/syntax.c shell/units.c shell/value.c
tests_unit_shell_syntax_test_LDADD = libcommon.a $(GLIB_LIBS)
