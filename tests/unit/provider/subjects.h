/* Every provider that this build and machine have, plain, pinned and placed. */
#ifndef TESTS_SUBJECTS_H
#define TESTS_SUBJECTS_H

#include "provider/provider.h"

struct subject {
    char name[48];
    const struct origin *origin;
    bool pinned;
    int node;                     /* -1 unless it is placed */
    struct oa_provider *provider; /* while it is open */
};

/* Calls VISIT for each. The subjects last as long as the process. */
void each_subject(void (*visit)(struct subject *subject));

/* cmocka's setup and teardown, for a state that is a subject. */
int open_subject(void **state);
int close_subject(void **state);

#endif
