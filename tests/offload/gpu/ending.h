/* For a call that ends the program. A forked child has no GPU, so the case catches the abort
 * itself. The runtime is left as it was, and must not be used again. */
#ifndef TESTS_OFFLOAD_GPU_ENDING_H
#define TESTS_OFFLOAD_GPU_ENDING_H

#include <setjmp.h>
#include <signal.h>

#include "offload/device.h"

static sigjmp_buf after_abort;

static inline void go_on_after_abort(int number)
{
    siglongjmp(after_abort, number);
}

/* Returns what was written to stderr. */
static inline const char *last_words_of(void (*call)(void))
{
    if (sigsetjmp(after_abort, true) == 0) {
        signal(SIGABRT, go_on_after_abort);
        call();
        FAIL("the program goes on");
    }
    return take_output();
}

#endif
