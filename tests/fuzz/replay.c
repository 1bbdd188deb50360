/* Stands in for libFuzzer with any compiler: gives a target the file that is named, and then seeded
 * variants of it, cut short or with bytes changed. */
#include "fuzz.h"

enum { LARGEST_INPUT = 1 << 20, VARIANTS = 300 };

/* In a block of its own size, so that ASan sees a read past the end. */
static void try_variant(const uint8_t *input, size_t size, size_t changes, unsigned *state)
{
    REQUIRE(size > 0 && size <= LARGEST_INPUT);
    uint8_t *variant = malloc(size);
    REQUIRE(variant);
    memcpy(variant, input, size);
    for (; changes > 0; changes--) {
        size_t from = rand_r(state) % size, to = rand_r(state) % size;
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): both are below the size
        variant[to] = rand_r(state) % 2 ? input[from] : rand_r(state) % 256;
    }
    LLVMFuzzerTestOneInput(variant, size);
    free(variant);
}

int main(int argc, char **argv)
{
    static uint8_t input[LARGEST_INPUT];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    REQUIRE(file);
    size_t size = fread(input, 1, sizeof input, file);
    REQUIRE(size > 0 && feof(file) && fclose(file) == 0);
    unsigned state = 1;
    try_variant(input, size, 0, &state);
    for (int i = 0; i < VARIANTS; i++) {
        try_variant(input, 1 + rand_r(&state) % size, 0, &state);
        try_variant(input, size, 1 + rand_r(&state) % 4, &state);
    }
    return 0;
}
