#include <stddef.h>

#include "symbols.h"

void visit_frames(const char *path, uint64_t address, frame_visitor *visit, void *context)
{
    (void)path, (void)address;
    visit(NULL, 0, NULL, context);
}
