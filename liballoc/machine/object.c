#include "machine/object.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"

/* ---- Finding an object ---- */

static const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info *info)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const ElfW(Dyn) *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    return NULL;
}

static struct oa_object describe(const struct dl_phdr_info *info)
{
    struct oa_object object = {.path = info->dlpi_name,
                               .base = info->dlpi_addr,
                               .segments = info->dlpi_phdr,
                               .segment_count = info->dlpi_phnum,
                               .dynamic = dynamic_section(info)};
    size_t soname = 0, relative_count = 0;
    for (const ElfW(Dyn) *entry = object.dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_val;
        /* The loader relocates the addresses only where it can write to them. */
        const void *address = (const void *)(value < object.base ? value + object.base : value);
        switch (entry->d_tag) {
        case DT_STRTAB:
            object.strings = address;
            break;
        case DT_SYMTAB:
            object.symbols = address;
            break;
        case DT_GNU_HASH:
            object.gnu_hash = address;
            break;
        case DT_HASH:
            object.hash = address;
            break;
        case DT_RELA:
            object.data_relocations = address;
            break;
        case DT_JMPREL:
            object.call_relocations = address;
            break;
        case DT_RELASZ:
            object.data_relocation_count = value / sizeof(ElfW(Rela));
            break;
        case DT_PLTRELSZ:
            object.call_relocation_count = value / sizeof(ElfW(Rela));
            break;
        case DT_RELACOUNT:
            relative_count = value;
            break;
        case DT_SONAME:
            soname = value;
            break;
        default:
            break;
        }
    }
    if (soname != 0 && object.strings)
        object.soname = object.strings + soname;
    /* These come first and name no symbol. A large library has a million of them. */
    if (object.data_relocations) {
        object.data_relocations += relative_count;
        object.data_relocation_count -= relative_count;
    }
    return object;
}

struct search {
    bool (*matches)(const struct oa_object *object, void *context);
    void *context;
    struct oa_object *found;
};

static int try_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    *search->found = describe(info);
    return search->matches(search->found, search->context);
}

bool oa_object_find(bool (*matches)(const struct oa_object *object, void *context), void *context,
                    struct oa_object *found)
{
    *found = (struct oa_object){0};
    return dl_iterate_phdr(try_object, &(struct search){matches, context, found}) != 0;
}

static bool covers(const ElfW(Phdr) * segment, uintptr_t base, uintptr_t address)
{
    return segment->p_type == PT_LOAD && address - (base + segment->p_vaddr) < segment->p_memsz;
}

bool oa_object_holds(const struct oa_object *object, uintptr_t address)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (covers(&object->segments[i], object->base, address))
            return true;
    return false;
}

/* This search runs for every object that is loaded, so it describes only the one that it finds. */
static int try_address(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (covers(&info->dlpi_phdr[i], info->dlpi_addr, (uintptr_t)search->context)) {
            *search->found = describe(info);
            return true;
        }
    }
    return false;
}

bool oa_object_at(uintptr_t address, struct oa_object *found)
{
    *found = (struct oa_object){0};
    return dl_iterate_phdr(try_address, &(struct search){NULL, (void *)address, found}) != 0;
}

static bool count_down(const struct oa_object *object, void *left)
{
    (void)object;
    return (*(size_t *)left)-- == 0;
}

bool oa_object_numbered(size_t number, struct oa_object *found)
{
    return oa_object_find(count_down, &number, found);
}

static bool has_name(const struct oa_object *object, void *name)
{
    return (object->soname && strcmp(object->soname, name) == 0) ||
           strcmp(basename(object->path), basename(name)) == 0;
}

bool oa_object_named(const char *name, struct oa_object *found)
{
    return oa_object_find(has_name, (void *)name, found);
}

struct oa_object oa_own_object(void)
{
    struct oa_object own;
    oa_object_at((uintptr_t)describe, &own);
    return own;
}

static int read_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    return true;
}

unsigned long long oa_objects_loaded(void)
{
    unsigned long long loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    return loads;
}

const char *oa_object_dependency(const struct oa_object *object, size_t number)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && number-- == 0)
            return object->strings + entry->d_un.d_val;
    return NULL;
}

/* ---- Writing to an object ---- */

/* How the loader has left the page. It protects only the whole pages of PT_GNU_RELRO. */
static int protection_of(const struct oa_object *object, uintptr_t address, uintptr_t page_mask)
{
    int protection = PROT_NONE;
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        uintptr_t start = object->base + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && address >= (start & page_mask) &&
            address < ((start + segment->p_memsz) & page_mask))
            return PROT_READ;
        if (covers(segment, object->base, address))
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

struct change {
    const struct oa_object *object;
    uintptr_t address, value;
    bool is_made;
};

static int make_change(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)info, (void)size;
    struct change *change = context;
    uintptr_t page_size = (uintptr_t)getpagesize();
    void *page = (void *)(change->address & -page_size);
    int protection = protection_of(change->object, change->address, -page_size);
    bool is_protected = !(protection & PROT_WRITE);
    /* The page keeps its other rights meanwhile, since code may share it. */
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec)
    if (is_protected && mprotect(page, page_size, protection | PROT_WRITE) != 0)
        return true;
    /* Release: whoever calls the new address finds what was prepared for it. */
    __atomic_store_n((uintptr_t *)change->address, change->value, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, page_size, protection);
    change->is_made = true;
    return true;
}

/* Two threads must not open and close the same page at once. glibc runs the callbacks of
 * dl_iterate_phdr under a lock, which serves every copy of this file and nests inside all others.
 */
static bool write_word(const struct oa_object *object, uintptr_t address, uintptr_t value)
{
    struct change change = {object, address, value, false};
    dl_iterate_phdr(make_change, &change);
    return change.is_made;
}

/* ---- What it defines ---- */

/* The GNU hash table sorts the exported symbols by bucket, and marks the last one of each. */
struct gnu_table {
    uint32_t bucket_count, first_symbol;
    const uint32_t *buckets, *marks;
};

static struct gnu_table gnu_table_of(const struct oa_object *object)
{
    const uint32_t *words = object->gnu_hash;
    const uint32_t *buckets = words + 4 + words[2] * (sizeof(ElfW(Addr)) / sizeof *words);
    return (struct gnu_table){words[0], words[1], buckets, buckets + words[0]};
}

struct range {
    size_t first, end;
};

static struct range bucket_range(const struct gnu_table *table, uint32_t bucket)
{
    size_t first = table->buckets[bucket], last = first;
    if (first == 0)
        return (struct range){0, 0};
    while (!(table->marks[last - table->first_symbol] & 1))
        last++;
    return (struct range){first, last + 1};
}

/* The symbols among which NAME must be. Few objects have only the older table, which is therefore
 * used for no more than its count. */
static struct range candidates(const struct oa_object *object, const char *name)
{
    if (!object->gnu_hash)
        return (struct range){0, object->hash ? object->hash[1] : 0};
    struct gnu_table table = gnu_table_of(object);
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return table.bucket_count ? bucket_range(&table, hash % table.bucket_count) : (struct range){0};
}

static size_t symbol_count(const struct oa_object *object)
{
    if (!object->gnu_hash)
        return object->hash ? object->hash[1] : 0;
    struct gnu_table table = gnu_table_of(object);
    size_t count = 0;
    for (uint32_t bucket = table.bucket_count; bucket > 0 && count == 0; bucket--)
        count = bucket_range(&table, bucket - 1).end;
    return count;
}

/* The function's name, or NULL if the symbol is anything else. */
static const char *function_name(const struct oa_object *object, size_t index)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    int type = ELF64_ST_TYPE(symbol->st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    return is_function && symbol->st_shndx != SHN_UNDEF && object->strings
               ? object->strings + symbol->st_name
               : NULL;
}

static const ElfW(Sym) *
    next_definition(const struct oa_object *object, const char *name, struct range *range)
{
    while (range->first < range->end) {
        const char *defined = function_name(object, range->first++);
        if (defined && strcmp(defined, name) == 0)
            return &object->symbols[range->first - 1];
    }
    return NULL;
}

uintptr_t oa_object_function(const struct oa_object *object, const char *name)
{
    struct range range = candidates(object, name);
    const ElfW(Sym) *symbol = next_definition(object, name, &range);
    bool is_direct = symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
    return is_direct ? object->base + symbol->st_value : 0;
}

const char *oa_object_next_function(const struct oa_object *object, size_t *cursor)
{
    const char *name = NULL;
    for (size_t count = symbol_count(object); !name && *cursor < count; ++*cursor)
        name = function_name(object, *cursor);
    return name;
}

bool oa_object_redefine(const struct oa_object *object, const char *name, uintptr_t address)
{
    struct range range = candidates(object, name);
    bool is_done = true;
    for (const ElfW(Sym) * symbol; (symbol = next_definition(object, name, &range));) {
        /* The loader adds the base again, and both sums wrap. It would call an indirect function's
         * value to learn the address. */
        is_done &= ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
                   write_word(object, (uintptr_t)&symbol->st_value, address - object->base);
    }
    return is_done;
}

/* ---- What it refers to ---- */

bool oa_object_next_reference(const struct oa_object *object, size_t *cursor,
                              struct oa_reference *reference)
{
    size_t data_count = object->data_relocation_count;
    while (*cursor < data_count + object->call_relocation_count) {
        size_t index = (*cursor)++;
        bool is_call = index >= data_count;
        const ElfW(Rela) *relocation = is_call ? &object->call_relocations[index - data_count]
                                               : &object->data_relocations[index];
        const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
        uintptr_t slot = object->base + relocation->r_offset;
        int type = ELF64_ST_TYPE(symbol->st_info);
        if (symbol->st_name == 0 || relocation->r_addend != 0 || slot % sizeof slot != 0 ||
            type == STT_TLS || type == STT_OBJECT)
            continue;
        /* Relaxed: another thread's first call may bind it now, and either value will do. */
        uintptr_t target = __atomic_load_n((const uintptr_t *)slot, __ATOMIC_RELAXED);
        /* Until it is bound, a call leads to a stub in the object itself. */
        bool is_lazy = is_call && oa_object_holds(object, target) &&
                       (symbol->st_shndx == SHN_UNDEF || target != object->base + symbol->st_value);
        *reference =
            (struct oa_reference){object->strings + symbol->st_name, slot, is_lazy ? 0 : target};
        return true;
    }
    return false;
}

bool oa_object_rebind(const struct oa_object *object, const struct oa_reference *reference,
                      uintptr_t target)
{
    return reference->target == target || write_word(object, reference->slot, target);
}
