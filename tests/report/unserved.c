/* A program whose memory is a static array and a mapping. */
#include <string.h>
#include <sys/mman.h>

enum { MAPPED = 80 << 20 };
char field[20 << 20];

int main(void)
{
    char *mapped = mmap(NULL, MAPPED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return 1;
    memset(field, 1, sizeof field);
    memset(mapped, 1, MAPPED);
    return munmap(mapped, MAPPED);
}
