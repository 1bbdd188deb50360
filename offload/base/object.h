/* The executable or library that holds an address. */
#ifndef OA_OFFLOAD_BASE_OBJECT_H
#define OA_OFFLOAD_BASE_OBJECT_H

#include "offload/base/report.h"

struct oa_object {
    struct oa_range extent; /* empty if there is none */
    bool is_program;
    struct oa_words file;
};

struct oa_object oa_object_around(uintptr_t address);

#endif
