#ifndef TESTS_OFFLOAD_REFUSAL_H
#define TESTS_OFFLOAD_REFUSAL_H

#include "support/case.h"
#include "support/process.h"

/* The call aborts the program, after one message that has the text. */
#define EXPECT_REFUSAL(call, ...)                                                                  \
    do {                                                                                           \
        int status;                                                                                \
        IN_CHILD (status)                                                                          \
            (call);                                                                                \
        CHECK(was_aborted(status));                                                                \
        EXPECT_MESSAGE(__VA_ARGS__);                                                               \
    } while (0)

#endif
