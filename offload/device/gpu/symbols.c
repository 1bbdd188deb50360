#include "offload/device/gpu/symbols.h"

#include <gelf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "devicertl/interface.h"
#include "offload/base/records.h"
#include "offload/device/elf_file.h"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The name ends in the priority. */
static void add_pointer(struct oa_procedure_list *list, const char *name)
{
    size_t size = strlen(name) + 1;
    list->pointers = oa_records_require(list->pointers, (list->count + 1) * sizeof *list->pointers);
    list->pointers[list->count] =
        (struct oa_procedure_pointer){memcpy(oa_records_require(NULL, size), name, size),
                                      strtoul(strrchr(name, '_') + 1, NULL, 10), list->count};
    list->count++;
}

static int compare_pointers(const void *left, const void *right)
{
    const struct oa_procedure_pointer *first = left, *second = right;
    if (first->priority != second->priority)
        return first->priority < second->priority ? -1 : 1;
    return (first->place > second->place) - (first->place < second->place);
}

static void note(const struct oa_gpu_vendor *vendor, const char *name,
                 struct oa_gpu_symbols *symbols)
{
    static const char *const prefixes[] = {"__init_array_object_", "__fini_array_object_"};
    symbols->uses_pool |= starts_with(name, OA_DEVICE_POOL_MARKER);
    for (int which = OA_CONSTRUCTORS; which <= OA_DESTRUCTORS; which++) {
        symbols->has_procedures[which] |= strcmp(name, vendor->procedures[which]) == 0;
        if (vendor->lacks_procedure_arrays && starts_with(name, prefixes[which]))
            add_pointer(&symbols->lists[which], name);
    }
}

/* False if there is no table of this type. */
static bool read_table(Elf *file, GElf_Word type, const struct oa_gpu_vendor *vendor,
                       struct oa_gpu_symbols *symbols)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    while ((section = elf_nextscn(file, section)) &&
           !(gelf_getshdr(section, &header) && header.sh_type == type))
        continue;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file, header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF)
            note(vendor, name, symbols);
    }
    return data != NULL;
}

static void start_library(void)
{
    elf_version(EV_CURRENT);
}

oa_status oa_gpu_symbols_read(const struct oa_gpu_vendor *vendor, const void *bytes, size_t size,
                              struct oa_gpu_symbols *symbols, struct oa_complaint *complaint)
{
    static pthread_once_t starting = PTHREAD_ONCE_INIT;
    pthread_once(&starting, start_library);
    *symbols = (struct oa_gpu_symbols){0};
    Elf *file = oa_elf_is_whole(bytes, size) ? elf_memory((char *)bytes, size) : NULL;
    bool is_whole = file && read_table(file, SHT_SYMTAB, vendor, symbols);
    if (file && !is_whole) {
        /* Stripping takes the pool's marker away. */
        is_whole = read_table(file, SHT_DYNSYM, vendor, symbols);
        symbols->uses_pool = true;
    }
    elf_end(file);
    /* CUDA is not told an image's size, and would read past the end of one that is cut short. */
    if (!is_whole)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "it is cut short, or has no symbols");
    for (struct oa_procedure_list *list = symbols->lists; list < symbols->lists + 2; list++)
        if (list->count > 0)
            qsort(list->pointers, list->count, sizeof *list->pointers, compare_pointers);
    return OA_OK;
}

void oa_gpu_symbols_free(struct oa_gpu_symbols *symbols)
{
    for (struct oa_procedure_list *list = symbols->lists; list < symbols->lists + 2; list++) {
        for (size_t i = 0; i < list->count; i++)
            oa_free(list->pointers[i].name);
        oa_free(list->pointers);
    }
}
