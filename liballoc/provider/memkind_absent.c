#include "provider/memkind.h"

const char *oa_memkind_absence(void)
{
    return "ompalloc was built without memkind";
}

bool oa_memkind_nodes(enum oa_memkind kind, struct oa_nodes *nodes)
{
    (void)kind, (void)nodes;
    return false;
}

oa_status oa_memkind_open(struct oa_host_provider *provider, enum oa_memkind kind)
{
    (void)provider, (void)kind;
    return OA_UNAVAILABLE;
}

bool oa_memkind_open_file(struct oa_host_provider *provider, const char *folder, size_t size)
{
    (void)provider, (void)folder, (void)size;
    return false;
}
