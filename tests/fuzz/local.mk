# Each program in FUZZ_TARGETS has a folder of inputs in corpus/, and may have words in NAME.dict.
EXTRA_DIST += tests/fuzz/corpus tests/fuzz/suite tests/fuzz/suites.sh \
	$(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/tests/fuzz/*.dict))
FUZZ_TARGETS =
check_PROGRAMS += $(FUZZ_TARGETS)
FUZZ_CPPFLAGS = $(CORE_CPPFLAGS) -I$(srcdir) -I$(srcdir)/tests

# An archive, so that its main is left out where libFuzzer brings one.
FUZZ_MAIN = tests/fuzz/libreplay.la
check_LTLIBRARIES += $(FUZZ_MAIN)
tests_fuzz_libreplay_la_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_libreplay_la_SOURCES = tests/fuzz/fuzz.h tests/fuzz/replay.c

FUZZ_TARGETS += tests/fuzz/allocator
tests_fuzz_allocator_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_allocator_LDADD = $(FUZZ_MAIN) $(CORE_LIBS)

FUZZ_TARGETS += tests/fuzz/overrides
tests_fuzz_overrides_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_overrides_LDADD = $(FUZZ_MAIN) $(CORE_LIBS)

FUZZ_TARGETS += tests/fuzz/settings
tests_fuzz_settings_CPPFLAGS = $(FUZZ_CPPFLAGS)
tests_fuzz_settings_LDADD = $(FUZZ_MAIN) $(CORE_LIBS) -lm

if OFFLOAD_TO_GPUS
FUZZ_TARGETS += tests/fuzz/image
tests_fuzz_image_CPPFLAGS = $(FUZZ_CPPFLAGS) $(LIBELF_CFLAGS)
tests_fuzz_image_LDFLAGS = -Wl,--wrap=dlopen,--wrap=dlerror
tests_fuzz_image_LDADD = $(FUZZ_MAIN) $(CORE_LIBS) $(LIBELF_LIBS)
tests_fuzz_image_SOURCES = tests/fuzz/image.c offload/device/gpu/symbols.c \
	offload/device/host_image.c offload/device/hsa/target.c
endif

if WITH_JANSSON
FUZZ_TARGETS += tests/fuzz/report
tests_fuzz_report_CPPFLAGS = $(FUZZ_CPPFLAGS) $(JANSSON_CFLAGS)
tests_fuzz_report_LDADD = $(FUZZ_MAIN) $(CORE_LIBS) $(JANSSON_LIBS) -lm
tests_fuzz_report_SOURCES = tests/fuzz/report.c $(REPORT_SOURCES)
endif
