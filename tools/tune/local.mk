if WITH_TUNE
tools_ompalloc_SOURCES += \
	tools/tune/candidates.c \
	tools/tune/candidates.h \
	tools/tune/choice.c \
	tools/tune/choice.h \
	tools/tune/command.c \
	tools/tune/output.c \
	tools/tune/output.h \
	tools/tune/target.c \
	tools/tune/target.h \
	tools/tune/trial.c \
	tools/tune/trial.h
else
tools_ompalloc_SOURCES += tools/tune/command_absent.c
endif
