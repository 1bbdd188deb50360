/* What a sample of its pages says about a range of anonymous memory. Neither call touches it. */
#ifndef OA_MACHINE_RESIDENCY_H
#define OA_MACHINE_RESIDENCY_H

#include <stddef.h>

enum oa_density {
    OA_UNTOUCHED,
    OA_SPARSE, /* also if the kernel will not say */
    OA_DENSE   /* at least fifteen in sixteen pages are resident */
};

enum oa_density oa_sample_density(const char *base, size_t size);

enum {
    OA_NO_NODE = -1,
    OA_SEVERAL_NODES = -2 /* also if the kernel will not say */
};

/* The one node on which the resident pages lie. */
int oa_sample_node(const char *base, size_t size);

#endif
