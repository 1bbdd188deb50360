/* The one attribute of shared virtual memory that a lock sets: access in place. */
#include "runtime.h"

static struct mapping {
    struct span pages;
    int device;
    struct mapping *next;
} *mappings;

bool is_mapped_in_place(struct span range, int device)
{
    for (const struct mapping *each = mappings; each; each = each->next)
        if (each->device == device && span_holds(each->pages, range.start, range.size))
            return true;
    return false;
}

static hsa_status_t check_list(const hsa_amd_svm_attribute_pair_t *list, size_t count,
                               uint64_t attribute, int *device)
{
    REQUIRE(settings.has_svm, HSA_STATUS_ERROR, "the kernel has no SVM");
    if (count != 1 || list->attribute != attribute)
        stop("the stand-in has no answer for these attributes");
    return find_agent((hsa_agent_t){list->value}, device);
}

hsa_status_t hsa_amd_svm_attributes_set(void *ptr, size_t size,
                                        hsa_amd_svm_attribute_pair_t *attribute_list,
                                        size_t attribute_count)
{
    STARTED_CALL();
    int device;
    TRY(check_list(attribute_list, attribute_count, HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE,
                   &device));
    struct span pages = whole_pages((struct span){(uintptr_t)ptr, size});
    if (is_mapped_in_place(pages, device))
        return HSA_STATUS_SUCCESS;
    struct mapping *mapping = new_record(sizeof *mapping);
    *mapping = (struct mapping){pages, device, mappings};
    mappings = mapping;
    return HSA_STATUS_SUCCESS;
}

/* Linux combines the parts of the range that have attributes, and passes over the gaps between
 * them. So a range that is only partly locked gets the same answer as one that is wholly. */
hsa_status_t hsa_amd_svm_attributes_get(void *ptr, size_t size,
                                        hsa_amd_svm_attribute_pair_t *attribute_list,
                                        size_t attribute_count)
{
    STARTED_CALL();
    int device;
    TRY(check_list(attribute_list, attribute_count, HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, &device));
    const struct allocation *lock = registration_over((struct span){(uintptr_t)ptr, size});
    attribute_list->attribute = lock && lock->access & bit(device)
                                    ? HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE
                                : settings.reports_pageable ? HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE
                                                            : HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS;
    return HSA_STATUS_SUCCESS;
}
