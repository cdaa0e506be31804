# The Thrift IDLs, and the C that is generated from them and then corrected.

thrift1_idl = idl/thrift1/Hbase.thrift
thrift2_idl = idl/thrift2/hbase.thrift
nobase_dist_pkgdata_DATA = $(thrift1_idl) $(thrift2_idl)

# Both APIs' structs, and Thrift2's client for the shell.
thrift1_generated = generated/thrift1_hbase_types.c generated/thrift1_hbase_types.h
thrift2_generated = generated/thrift2_hbase_types.c generated/thrift2_hbase_types.h \
	generated/thrift2_t_h_base_service.c generated/thrift2_t_h_base_service.h

libthriftidl_a_SOURCES = idl/support.c idl/support.h
nodist_libthriftidl_a_SOURCES = $(thrift1_generated) $(thrift2_generated)
libthriftidl_a_CPPFLAGS = $(AM_CPPFLAGS) -DG_DISABLE_CAST_CHECKS
libthriftidl_a_CFLAGS = $(GENERATED_CFLAGS)

generated/thrift.stamp: $(thrift1_idl) $(thrift2_idl) idl/correct-c-glib
	$(AM_V_GEN)rm -f $@ generated/thrift[12]_*.[ch] && $(MKDIR_P) generated
	$(AM_V_at)$(THRIFT) --gen c_glib -out generated $(srcdir)/$(thrift1_idl)
	$(AM_V_at)$(THRIFT) --gen c_glib -out generated $(srcdir)/$(thrift2_idl)
	$(AM_V_at)rm generated/thrift1_hbase.[ch]
	$(AM_V_at)$(PERL) $(srcdir)/idl/correct-c-glib $(srcdir)/$(thrift1_idl) $(thrift1_generated)
	$(AM_V_at)$(PERL) $(srcdir)/idl/correct-c-glib $(srcdir)/$(thrift2_idl) $(thrift2_generated)
	$(AM_V_at)touch $@

$(thrift1_generated) $(thrift2_generated): generated/thrift.stamp
	@test -f $@ || { rm -f generated/thrift.stamp; $(MAKE) $(AM_MAKEFLAGS) generated/thrift.stamp; }

BUILT_SOURCES += $(thrift1_generated) $(thrift2_generated)
CLEANFILES += $(thrift1_generated) $(thrift2_generated) generated/thrift.stamp
EXTRA_DIST += idl/correct-c-glib

check_PROGRAMS += tests/unit/generated-test
tests_unit_generated_test_LDADD = libthriftidl.a $(THRIFT_C_LIBS) $(GLIB_LIBS)
