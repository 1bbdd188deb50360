#include "allocator/providers.h"

#include "base/bits.h"
#include "base/settings.h"
#include "provider/jemalloc.h"

static const char *const provider_names[] = {[OA_PROVIDER_ANY] = "",
                                             [OA_PROVIDER_HWLOC] = "hwloc",
                                             [OA_PROVIDER_MEMKIND] = "memkind",
                                             [OA_PROVIDER_JEMALLOC] = "jemalloc"};

/* Relaxed, both: constructors set them, and what they point to is code. */
static _Atomic enum oa_provider_choice forced;
static _Atomic(oa_provider_wrapper *) jemalloc_wrapper;

void oa_private_jemalloc_register(oa_provider_wrapper *wrap)
{
    atomic_store_explicit(&jemalloc_wrapper, wrap, memory_order_relaxed);
}

const char *oa_provider_name(enum oa_provider_choice provider)
{
    return provider_names[provider];
}

oa_status oa_provider_from_text(const char *text, enum oa_provider_choice *provider,
                                struct oa_complaint *complaint)
{
    struct oa_text name = oa_text_from(text);
    for (*provider = 0; *provider < OA_COUNT(provider_names); ++*provider)
        if (oa_text_is(name, provider_names[*provider]))
            return OA_OK;
    *provider = OA_PROVIDER_ANY;
    return oa_complain(complaint, OA_BAD_ARGUMENT, "'%.*s' is not hwloc, memkind or jemalloc",
                       OA_TEXT_SHOWN(name));
}

const char *oa_provider_absence(enum oa_provider_choice provider)
{
    if (provider == OA_PROVIDER_JEMALLOC &&
        !atomic_load_explicit(&jemalloc_wrapper, memory_order_relaxed))
        return "jemalloc needs libompalloc-jemalloc.so: link it, or use 'ompalloc run'";
    return provider == OA_PROVIDER_MEMKIND ? oa_memkind_absence() : NULL;
}

void oa_read_forced_provider(void)
{
    enum oa_provider_choice provider;
    struct oa_complaint complaint;
    if (oa_provider_from_text(oa_setting_raw(OA_SETTING_PROVIDER), &provider, &complaint) != OA_OK)
        oa_setting_ignore(OA_SETTING_PROVIDER, complaint.text);
    atomic_store_explicit(&forced, provider, memory_order_relaxed);
    /* The library that has jemalloc may start after this one. */
    if (provider != OA_PROVIDER_JEMALLOC)
        oa_forced_provider();
}

enum oa_provider_choice oa_forced_provider(void)
{
    enum oa_provider_choice provider = atomic_load_explicit(&forced, memory_order_relaxed);
    const char *absence = oa_provider_absence(provider);
    if (absence)
        oa_setting_ignore(OA_SETTING_PROVIDER, absence);
    return absence ? OA_PROVIDER_ANY : provider;
}

oa_status oa_provider_open(enum oa_provider_choice choice, enum oa_memkind kind,
                           struct oa_host_provider *record, struct oa_provider **provider)
{
    *provider = &record->base;
    if (choice == OA_PROVIDER_MEMKIND)
        return oa_memkind_open(record, kind);
    /* jemalloc cannot give part of a huge page back. */
    if (kind == OA_MEMKIND_HUGETLB) {
        oa_huge_pages_open(record);
        return OA_OK;
    }
    oa_pages_open(record);
    if (choice == OA_PROVIDER_JEMALLOC)
        *provider = atomic_load_explicit(&jemalloc_wrapper, memory_order_relaxed)(&record->base);
    return *provider ? OA_OK : OA_OUT_OF_MEMORY;
}
