#include "module.h"

#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "memory.h"
#include "process.h"
#include "transfer.h"

void clean_up_module(void *record)
{
    struct module *module = record;
    destroy_owned(module->object.id);
    if (module->remote)
        ask_process(module->device, (struct message){UNLOAD, .value = module->remote}, NULL);
    free(module->image.header);
}

void load_module(struct module *module, int device, struct image image)
{
    module->device = device;
    module->image = image;
    if (settings.skips_kernels)
        return;
    if (!getenv("GPUSIM_ENGINE"))
        stop("an image needs the variables of `scripts/gpusim --env`, or STAND_IN_KERNELS=skip");
    struct message answer =
        ask_process(device, (struct message){LOAD, .following = image.size}, image.header);
    if (!answer.value)
        stop("the simulator cannot load the image");
    module->remote = answer.value;
    adopt_variables(device, answer.span, module->object.id);
}

static struct symbol *known_symbol(const struct module *module, const Elf64_Sym *entry)
{
    struct symbol *symbol = oldest_object(SYMBOL);
    while (symbol && (symbol->module != module || symbol->entry != entry))
        symbol = newer_object(symbol);
    return symbol;
}

static struct symbol *create_symbol(struct module *module, const Elf64_Sym *entry, size_t size)
{
    struct symbol *symbol = create_object(SYMBOL, size, module->object.id);
    symbol->module = module;
    symbol->entry = entry;
    return symbol;
}

static struct message find_remote(const struct module *module, enum topic topic, const char *name)
{
    struct message request = {topic, module->remote, .following = strlen(name) + 1};
    struct message answer = ask_process(module->device, request, name);
    if (!answer.value && !answer.span.start)
        stop("the image has %s, and the simulator's form of it does not", name);
    return answer;
}

/* As the image has it, without relocations. */
static uintptr_t place_variable(const struct module *module, const Elf64_Sym *entry)
{
    const struct allocation *allocation = allocate(
        STAND_IN_GLOBAL, module->device, entry->st_size ? entry->st_size : 1, module->object.id);
    const void *bytes = symbol_bytes(&module->image, entry);
    if (!allocation)
        stop("the image's variables do not fit in STAND_IN_MEMORY");
    if (bytes)
        copy_bytes(allocation->span.start, (uintptr_t)bytes, entry->st_size);
    else
        fill_bytes(allocation->span.start, 0, entry->st_size);
    return allocation->span.start;
}

void *variable_of(struct module *module, const Elf64_Sym *entry, const char *name, size_t size)
{
    struct symbol *symbol = known_symbol(module, entry);
    if (symbol)
        return symbol;
    symbol = create_symbol(module, entry, size);
    symbol->span.size = entry->st_size;
    symbol->span.start = module->remote ? find_remote(module, FIND_GLOBAL, name).span.start
                                        : place_variable(module, entry);
    return symbol;
}

void *kernel_of(struct module *module, const Elf64_Sym *entry, const char *name, size_t size)
{
    struct symbol *symbol = known_symbol(module, entry);
    if (symbol)
        return symbol;
    symbol = create_symbol(module, entry, size);
    symbol->remote = module->remote ? find_remote(module, FIND_KERNEL, name).value : 0;
    return symbol;
}

enum gpusim_status run_kernel(const struct symbol *kernel, const struct stand_in_launch *launch,
                              const void *arguments, size_t size)
{
    if (!kernel->remote)
        return GPUSIM_OK;
    struct gpusim_launch *own = new_record(sizeof *own + size);
    memcpy(own->teams, launch->teams, sizeof own->teams);
    memcpy(own->threads, launch->threads, sizeof own->threads);
    own->dynamic_shared_bytes = (uint32_t)launch->dynamic_shared_bytes;
    memcpy(own + 1, arguments, size);
    struct message request = {LAUNCH, kernel->remote, .following = sizeof *own + size};
    enum gpusim_status status = ask_process(launch->device, request, own).value;
    free(own);
    if (status == GPUSIM_DEADLOCK)
        stop("the kernel would hang a GPU");
    if (status == GPUSIM_MISUSE || status == GPUSIM_BAD_LAUNCH)
        stop("the simulator cannot go on with the kernel");
    return status;
}
