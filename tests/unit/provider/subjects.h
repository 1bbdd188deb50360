/* Every provider that this build and machine have, plain, pinned and placed. Those of a GPU
 * are among them if TEST_GPU_DRIVER names its driver. */
#ifndef TESTS_SUBJECTS_H
#define TESTS_SUBJECTS_H

#include "gpu/gpu.h"
#include "provider/provider.h"

struct subject {
    char name[48];
    const struct origin *origin;
    struct oa_gpu *gpu; /* NULL for host memory, which has an origin instead */
    enum oa_gpu_memory memory;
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
