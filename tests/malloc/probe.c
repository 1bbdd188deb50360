#include "probe.h"

#include <dlfcn.h>
#include <ompalloc.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t owner_of(const void *block)
{
    __typeof__(oa_owner) *owner = (__typeof__(owner))dlsym(RTLD_DEFAULT, "oa_owner");
    return owner ? owner(block) : NO_OWNER;
}

bool is_placed(const void *block)
{
    const char *wanted = getenv("WANTED_NODE");
    int node;
    if (owner_of(block) == NO_OWNER || owner_of(block) == DEFAULT_MEMORY)
        return false;
    return !wanted || (syscall(SYS_move_pages, 0, 1, &block, NULL, &node, 0) == 0 &&
                       node == strtol(wanted, NULL, 10));
}
