#include "observe/stack.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "machine/object.h"

void oa_stack_capture(struct oa_stack *stack, const void *caller, bool deep)
{
    *stack = (struct oa_stack){.addresses = {(uintptr_t)caller}};
    if (deep)
        oa_unwind(stack->addresses, OA_STACK_DEPTH, caller);
}

struct search {
    uintptr_t address;
    struct oa_module *module;
};

/* The program may change its folder before the path is used. */
void oa_module_set_path(struct oa_module *module, const char *name)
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
            oa_module_set_path(search->module, file->dlpi_name);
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

static bool has_static_arrays(const struct oa_object *object)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_LOAD && object->segments[i].p_flags & PF_W &&
            object->segments[i].p_memsz >= OA_LEAST_ARRAY)
            return true;
    return false;
}

void oa_modules_enter_static_arrays(void)
{
    struct oa_object object;
    for (size_t i = 0; oa_object_numbered(i, &object); i++) {
        struct oa_module module = {.bias = object.base};
        if (has_static_arrays(&object)) {
            oa_module_set_path(&module, object.path);
            enter_module(&module);
        }
    }
}
