/* Which memory a GPU can reach, and at which address. */
#include <stdlib.h>

#include "offload/device/hsa/context.h"

oa_status oa_hsa_reach(void *record, uintptr_t begin, size_t size, uintptr_t *address,
                       struct oa_complaint *complaint)
{
    const struct oa_hsa_context *context = record;
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    hsa_agent_t *agents = NULL;
    uint32_t agent_count = 0;
    OA_TRY(OA_ON_AGENT(context, OA_OURS, complaint, hsa_amd_pointer_info, (void *)begin, &info,
                       malloc, &agent_count, &agents));
    bool may = info.agentOwner.handle == context->gpu->agent.handle;
    for (uint32_t i = 0; agents && i < agent_count; i++)
        may |= agents[i].handle == context->gpu->agent.handle;
    free(agents);
    uintptr_t own = (uintptr_t)info.agentBaseAddress;
    uintptr_t base =
        info.type == HSA_EXT_POINTER_TYPE_LOCKED ? (uintptr_t)info.hostBaseAddress : own;
    *address =
        may && info.type != HSA_EXT_POINTER_TYPE_UNKNOWN &&
                oa_range_covers(oa_range_at(base, info.sizeInBytes), oa_range_at(begin, size))
            ? own + (begin - base)
            : 0;
    return OA_OK;
}

/* With SVM, a lock only tells Linux to map the pages in place, and the runtime keeps no record. */
static oa_status find_in_place(const struct oa_hsa_context *context, uintptr_t host, size_t size,
                               uintptr_t *address, struct oa_complaint *complaint)
{
    enum { PAGE = 4096 };
    hsa_amd_svm_attribute_pair_t access = {HSA_AMD_SVM_ATTRIB_ACCESS_QUERY,
                                           context->gpu->agent.handle};
    /* The first and the last page may be a locked neighbour's. */
    uintptr_t begin = oa_round_up(host, PAGE), end = (host + size) / PAGE * PAGE;
    if (begin >= end)
        return OA_OK;
    OA_TRY(OA_ON_AGENT(context, OA_OURS, complaint, hsa_amd_svm_attributes_get, (void *)begin,
                       end - begin, &access, 1));
    if (access.attribute != HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE)
        return OA_OK;
    /* Linux gives that answer even if parts of the range were never locked. This maps those too. */
    OA_TRY(OA_ON_AGENT(context, OA_OURS, complaint, hsa_amd_svm_attributes_set, (void *)host, size,
                       &access, 1));
    *address = host;
    return OA_OK;
}

oa_status oa_hsa_find_pinned(void *record, uintptr_t host, size_t size, uintptr_t *address,
                             struct oa_complaint *complaint)
{
    const struct oa_hsa_context *context = record;
    OA_TRY(oa_hsa_reach(record, host, size, address, complaint));
    return *address || !context->has_svm ? OA_OK
                                         : find_in_place(context, host, size, address, complaint);
}
