# What reads, merges and shows a report. The fuzz target has these too.
REPORT_SOURCES = \
	tools/report/findings.c \
	tools/report/findings.h \
	tools/report/findings_of_maps.c \
	tools/report/findings_of_sites.c \
	tools/report/format.c \
	tools/report/format.h \
	tools/report/heads.c \
	tools/report/heads.h \
	tools/report/html.c \
	tools/report/html.h \
	tools/report/html_heat.c \
	tools/report/html_history.c \
	tools/report/html_nodes.c \
	tools/report/html_style.c \
	tools/report/residence.c \
	tools/report/residence.h \
	tools/report/saved.c \
	tools/report/saved.h \
	tools/report/tables.c \
	tools/report/tables.h \
	tools/report/text.c \
	tools/report/text.h \
	tools/report/values.c \
	tools/report/values.h \
	tools/report/words.c \
	tools/report/words.h

if WITH_JANSSON
tools_ompalloc_SOURCES += \
	$(REPORT_SOURCES) \
	tools/report/command.c \
	tools/report/delivery.c \
	tools/report/delivery.h \
	tools/report/heat.c \
	tools/report/heat.h \
	tools/report/import.c \
	tools/report/import.h \
	tools/report/import_variables.c \
	tools/report/leftovers.c \
	tools/report/leftovers.h \
	tools/report/machine.c \
	tools/report/stacks.c \
	tools/report/stacks.h \
	tools/report/unserved.c
else
tools_ompalloc_SOURCES += tools/report/command_absent.c
endif
