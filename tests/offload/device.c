#include "device.h"

#include <unistd.h>

const char *take_output(void)
{
    static char text[1 << 16];
    static off_t taken;
    ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, taken);
    CHECK(length >= 0);
    text[length] = '\0';
    taken += length;
    take_messages();
    return text;
}
