#include "observe/stack.h"

#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* More than lie between an entry point and here. */
enum { OWN_FRAMES = 16 };

/* Release and acquire: the unwinder is loaded when this is seen. */
static atomic_bool can_unwind;

void oa_stacks_prepare(void)
{
    void *frame;
    atomic_store_explicit(&can_unwind, backtrace(&frame, 1) > 0, memory_order_release);
}

void oa_stack_capture(struct oa_stack *stack, const void *caller, bool deep)
{
    *stack = (struct oa_stack){.addresses = {(uintptr_t)caller}};
    if (!deep || !atomic_load_explicit(&can_unwind, memory_order_acquire))
        return;
    void *frames[OWN_FRAMES + OA_STACK_DEPTH];
    int count = backtrace(frames, OA_COUNT(frames)), first = 0;
    while (first < count && frames[first] != caller)
        first++;
    for (int i = 0; i < OA_STACK_DEPTH && first + i < count; i++)
        stack->addresses[i] = (uintptr_t)frames[first + i];
}

struct search {
    uintptr_t address;
    struct oa_module *module;
};

/* The program may change its folder before the path is used. */
static void set_path(struct oa_module *module, const char *name)
{
    size_t length = 0, size = sizeof module->path;
    if (name[0] == '\0') {
        ssize_t result = readlink("/proc/self/exe", module->path, size - 1);
        length = result > 0 ? (size_t)result : 0;
    } else if (name[0] != '/' && getcwd(module->path, size - 1)) {
        length = strlen(module->path);
        module->path[length++] = '/';
    }
    (void)snprintf(module->path + length, size - length, "%s", name);
}

static int examine(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)size;
    const struct search *search = context;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD &&
            search->address - file->dlpi_addr - part->p_vaddr < part->p_memsz) {
            search->module->bias = file->dlpi_addr;
            set_path(search->module, file->dlpi_name);
            return 1;
        }
    }
    return 0;
}

bool oa_module_around(uintptr_t address, struct oa_module *module)
{
    return dl_iterate_phdr(examine, &(struct search){address, module}) != 0;
}

static uint8_t enter_module(const struct oa_module *module)
{
    oa_lock(&oa_snapshot_lock);
    uint32_t index = 1;
    while (index < oa_snapshot->module_count &&
           (oa_snapshot->modules[index].bias != module->bias ||
            strcmp(oa_snapshot->modules[index].path, module->path) != 0))
        index++;
    if (index == OA_SNAPSHOT_MODULES)
        index = 0;
    else if (index == oa_snapshot->module_count)
        oa_snapshot->modules[oa_snapshot->module_count++] = *module;
    oa_unlock(&oa_snapshot_lock);
    return (uint8_t)index;
}

void oa_stack_locate(struct oa_stack *stack)
{
    struct oa_module module = {0};
    for (size_t i = 0; i < OA_STACK_DEPTH && stack->addresses[i] != 0; i++)
        stack->modules[i] =
            oa_module_around(stack->addresses[i] - 1, &module) ? enter_module(&module) : 0;
}
