#include "offload/check/areas.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A line starts as in "55d0c0a1c000-55d0c0a3d000 rw-p". */
static struct oa_area area_in(const char *line)
{
    char *rest;
    uintptr_t begin = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
    return (struct oa_area){{begin, end}, rest[1] == 'r', rest[3] == 'x', rest[4] == 's'};
}

bool oa_areas_visit(void (*visit)(const struct oa_area *area, void *context), void *context)
{
    char bytes[4096], line[48] = "";
    size_t length = 0;
    ssize_t count;
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    while ((count = read(file, bytes, sizeof bytes)) > 0) {
        for (ssize_t i = 0; i < count; i++) {
            if (bytes[i] == '\n') {
                struct oa_area area = area_in(line);
                visit(&area, context);
                length = 0;
            } else if (length + 1 < sizeof line) {
                line[length++] = bytes[i];
            }
        }
    }
    close(file);
    return count == 0;
}
