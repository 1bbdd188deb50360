#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"

const struct stand_in *stand_in;

void begin(void)
{
    setenv("STAND_IN_MAY_KEEP", "all", false);
    CHECK((stand_in = stand_in_open(driver.name)));
    start_driver();
}

uint64_t *allocate(enum stand_in_memory kind, size_t size)
{
    void *memory;
    CHECK(try_to_allocate(kind, size, &memory) == 0);
    return memory;
}

const void *read_image(size_t *size)
{
    static char image[MIB];
    const char *path = getenv("KERNELS");
    FILE *file = path ? fopen(path, "rb") : NULL;
    CHECK(file);
    *size = fread(image, 1, sizeof image, file);
    fclose(file);
    return image;
}

void load(void)
{
    size_t size;
    const void *image = read_image(&size);
    CHECK(try_to_load(image, size) == 0);
}

uint64_t peek(const void *address)
{
    uint64_t word;
    stand_in->read(&word, address, sizeof word);
    return word;
}

bool is_child_that_ends(int wanted, const char *text)
{
    int capture = memfd_create("stderr", 0), status;
    pid_t child = fork();
    CHECK(capture >= 0 && child >= 0);
    if (child == 0) {
        dup2(capture, STDERR_FILENO);
        return true;
    }
    char said[4 * KIB] = "";
    CHECK(waitpid(child, &status, 0) == child && pread(capture, said, sizeof said - 1, 0) >= 0);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    if (status != wanted || !strstr(said, text))
        FAIL("wanted status %d and \"%s\", got %d and \"%s\"", wanted, text, status, said);
    return false;
}
