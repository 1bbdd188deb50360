#ifndef STAND_IN_CUDA_MODULES_H
#define STAND_IN_CUDA_MODULES_H

#include "../core/module.h"
#include "driver.h"

enum { MAX_PARAMETERS = 1024 };

struct function {
    struct symbol symbol;
    uint32_t most_threads, shared_bytes, most_dynamic_bytes;
    uint32_t parameter_count, parameter_bytes;
    struct {
        uint16_t offset, size;
    } parameters[MAX_PARAMETERS];
};

CUresult find_function(CUfunction handle, struct function **function);

#endif
