/* The providers of host memory. Each is opened in a record that the caller supplies. */
#ifndef OA_PROVIDER_HOST_H
#define OA_PROVIDER_HOST_H

#include <sys/types.h>

#include "base/message.h"
#include "machine/system.h"
#include "provider/page_policy.h"

struct oa_host_provider {
    struct oa_provider base;
    struct oa_page_policy policy;
    char *buffer; /* the single region, if there is one */

    /* Of anonymous memory: its own table, and how a region is mapped before it gets its policy. */
    struct oa_provider_operations operations;
    oa_status (*map)(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base);

    union {
        struct {
            int descriptor;
            pid_t process;
        } file;
        struct {
            void *kind;
            bool is_file;
            pid_t process;
        } memkind;
    };
};

static inline struct oa_host_provider *oa_host_provider(struct oa_provider *provider)
{
    return (struct oa_host_provider *)provider;
}

/* A provider of memory that is not ordinary pages. */
static inline struct oa_provider oa_scarce_provider(const struct oa_provider_operations *operations,
                                                    size_t region_size)
{
    return (struct oa_provider){.operations = operations,
                                .page_size = oa_page_size(),
                                .region_size = region_size,
                                .scarce = true,
                                .fresh_from = SIZE_MAX,
                                .retain_limit = SIZE_MAX};
}

/* The functions below take a record in which only the policy is filled in. */

/* Anonymous pages, on the nodes that hwloc chose. */
void oa_pages_open(struct oa_host_provider *provider);

/* Any private anonymous memory, given the map and unmap operations in MAPPING. */
void oa_anonymous_open(struct oa_host_provider *provider,
                       const struct oa_provider_operations *mapping);

/* Pages from the kernel's hugetlb pool. */
void oa_huge_pages_open(struct oa_host_provider *provider);

/* Narrows the range to the whole pages inside it. False if there are none. */
bool oa_buffer_open(struct oa_host_provider *provider, void *buffer, size_t size);

/* PATH is a folder, which gets an unnamed file, or a file that is new or empty. */
oa_status oa_file_open(struct oa_host_provider *provider, const char *path, size_t size,
                       struct oa_complaint *complaint);

#endif
