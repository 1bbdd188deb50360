#include <stdio.h>

#include "symbols.h"

void visit_frames(const char *path, uint64_t address, frame_visitor *visit, void *context)
{
    (void)path, (void)address;
    visit(&(struct frame){.function = ""}, context);
}

void visit_symbols(const char *path, symbol_visitor *visit, void *context)
{
    (void)path, (void)visit, (void)context;
}

struct name source_name(const char *raw_name)
{
    struct name name;
    (void)snprintf(name.text, sizeof name.text, "%s", raw_name);
    return name;
}
