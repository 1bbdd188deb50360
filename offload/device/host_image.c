/* An image goes through a memory file into the dynamic loader, once for each device, which gives
 * each device its own globals and leaves nothing on disk.
 *
 * The loader binds the image's omp_get_device_num to libomp, which knows only the host. A
 * thread-local answer would not reach the threads of the region's teams, so each load has that
 * reference rewritten to a function that returns its own device's number. */
#include "offload/device/host_image.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "offload/base/range.h"
#include "offload/base/records.h"
#include "offload/device/elf_file.h"

struct image {
    void *library;
    int file; /* kept open, since its number is the library's name */
};

/* This library's own ELF header, from the linker. */
extern OA_HIDDEN const Elf64_Ehdr __ehdr_start;

/* ---- Reading the file ---- */

bool oa_host_image_fits(const void *bytes, size_t size)
{
    return size >= sizeof(Elf64_Ehdr) && memcmp(bytes, __ehdr_start.e_ident, EI_VERSION + 1) == 0 &&
           oa_elf_header(bytes).e_type == ET_DYN &&
           oa_elf_header(bytes).e_machine == __ehdr_start.e_machine;
}

/* The pages that the loader makes read-only once it has relocated them. */
static struct oa_range sealed_pages(const void *bytes, uintptr_t bias)
{
    uintptr_t mask = -(uintptr_t)getpagesize();
    for (size_t i = 0; i < oa_elf_header(bytes).e_phnum; i++) {
        Elf64_Phdr segment = oa_elf_segment(bytes, i);
        if (segment.p_type == PT_GNU_RELRO)
            return (struct oa_range){(bias + segment.p_vaddr) & mask,
                                     (bias + segment.p_vaddr + segment.p_memsz) & mask};
    }
    return (struct oa_range){0, 0};
}

/* ---- Queries that depend on the device ---- */

typedef int query(void);

/* clang-format off */
#define EIGHT(each, high) \
    each(high, 0) each(high, 1) each(high, 2) each(high, 3) \
    each(high, 4) each(high, 5) each(high, 6) each(high, 7)
#define EACH_NUMBER(each) \
    EIGHT(each, 0) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) \
    EIGHT(each, 4) EIGHT(each, 5) EIGHT(each, 6) EIGHT(each, 7)
#define DEFINE_ANSWER(high, low) static int answer_##high##low(void) { return 0##high##low; }
#define NAME_ANSWER(high, low) answer_##high##low,
EACH_NUMBER(DEFINE_ANSWER)
static query *const answers[] = {EACH_NUMBER(NAME_ANSWER)};
/* clang-format on */

_Static_assert(OA_COUNT(answers) == OA_MAX_DEVICES, "each device needs its answer");

static uintptr_t dynamic_value(const struct link_map *object, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = object->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static void rebind(const struct link_map *object, Elf64_Sxword table, Elf64_Sxword size, int number)
{
    const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_value(object, table);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_value(object, DT_SYMTAB);
    const char *names = (const char *)dynamic_value(object, DT_STRTAB);
    size_t count = dynamic_value(object, size) / sizeof *relocations;
    for (size_t i = 0; relocations && symbols && names && i < count; i++) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        query **slot = (query **)(object->l_addr + relocations[i].r_offset);
        if (strcmp(name, "omp_get_device_num") == 0)
            *slot = answers[number];
        else if (strcmp(name, "omp_is_initial_device") == 0)
            *slot = answers[false];
    }
}

static bool bind_queries(void *library, const void *bytes, int number)
{
    struct link_map *object;
    if (dlinfo(library, RTLD_DI_LINKMAP, &object) != 0)
        return false;
    struct oa_range sealed = sealed_pages(bytes, object->l_addr);
    if (mprotect((void *)sealed.begin, oa_range_size(sealed), PROT_READ | PROT_WRITE) != 0)
        return false;
    rebind(object, DT_RELA, DT_RELASZ, number);
    rebind(object, DT_JMPREL, DT_PLTRELSZ, number);
    return mprotect((void *)sealed.begin, oa_range_size(sealed), PROT_READ) == 0;
}

/* ---- Loading ---- */

static bool write_all(int file, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            bytes += written, size -= (size_t)written;
    }
    return true;
}

/* The loader knows a library by its path, and an earlier image may still be loaded under this one:
 * the program may have closed its file, or the loader may have refused to unload it. */
static bool find_fresh_path(struct image *image, char *path, size_t size)
{
    for (;;) {
        (void)snprintf(path, size, "/proc/self/fd/%d", image->file);
        void *earlier = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        if (!earlier)
            return true;
        dlclose(earlier);
        int higher = fcntl(image->file, F_DUPFD_CLOEXEC, image->file + 1);
        if (higher < 0)
            return false;
        close(image->file);
        image->file = higher;
    }
}

static oa_status fill_image(struct image *image, const void *bytes, size_t size, int number,
                            struct oa_complaint *complaint)
{
    char path[48];
    struct rlimit limit;
    /* It holds for a memory file too, and past it a write would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return oa_complain(complaint, OA_UNAVAILABLE, "it is above the limit on files (ulimit -f)");
    if (image->file < 0 || !write_all(image->file, bytes, size) ||
        !find_fresh_path(image, path, sizeof path))
        return oa_complain(complaint, OA_UNAVAILABLE, "no memory file: %s", strerror(errno));
    image->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!image->library)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "%s", dlerror());
    if (!bind_queries(image->library, bytes, number))
        return oa_complain(complaint, OA_UNAVAILABLE, "cannot rebind it: %s", strerror(errno));
    return OA_OK;
}

oa_status oa_host_image_load(const struct oa_device *device, const void *bytes, size_t size,
                             void **result, struct oa_complaint *complaint)
{
    if (!oa_elf_is_whole(bytes, size))
        return oa_complain(complaint, OA_BAD_ARGUMENT, "it is cut short");
    struct image *image = oa_records_require(NULL, sizeof *image);
    *image = (struct image){.file = memfd_create("offload-image", MFD_CLOEXEC)};
    oa_status status = fill_image(image, bytes, size, device->number, complaint);
    if (status == OA_OK)
        *result = image;
    else
        oa_host_image_unload(image);
    return status;
}

void oa_host_image_unload(void *loaded)
{
    struct image *image = loaded;
    if (image->library)
        dlclose(image->library);
    if (image->file >= 0)
        close(image->file);
    oa_free(image);
}

oa_status oa_host_image_find(void *loaded, const char *name, bool is_kernel, void **found,
                             struct oa_complaint *complaint)
{
    (void)is_kernel, (void)complaint;
    *found = dlsym(((struct image *)loaded)->library, name);
    return OA_OK;
}
