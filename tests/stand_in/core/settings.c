#include "settings.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"

struct settings settings;

static const char *text_of(const char *name, const char *otherwise)
{
    char variable[NAME_SIZE];
    snprintf(variable, sizeof variable, "STAND_IN_%s_%s", vendor.name, name);
    const char *text = getenv(variable);
    snprintf(variable, sizeof variable, "STAND_IN_%s", name);
    text = text ? text : getenv(variable);
    return text && *text ? text : otherwise;
}

bool next_item(const char **list, char item[NAME_SIZE])
{
    *list += strspn(*list, ", ");
    int length = (int)strcspn(*list, ",");
    snprintf(item, NAME_SIZE, "%.*s", length, *list);
    *list += length;
    return length > 0;
}

size_t parse_number(const char *variable, const char *text, size_t limit)
{
    static const char units[] = "KMG";
    char *end;
    size_t number = strtoul(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    const char *unit = *end ? strchr(units, toupper(*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (strspn(text, "0123456789") == 0 || strlen(end) != (unit != NULL) || number > limit >> shift)
        stop("STAND_IN_%s: \"%s\" is not a number up to %zu", variable, text, limit);
    return number << shift;
}

static size_t number_of(const char *name, size_t otherwise, size_t limit)
{
    const char *text = text_of(name, NULL);
    return text ? parse_number(name, text, limit) : otherwise;
}

static bool is_second_choice(const char *name, const char *first, const char *second)
{
    const char *text = text_of(name, first);
    if (strcasecmp(text, first) != 0 && strcasecmp(text, second) != 0)
        stop("STAND_IN_%s: \"%s\" is neither %s nor %s", name, text, first, second);
    return strcasecmp(text, second) == 0;
}

static void read_features(void)
{
    const struct {
        const char *name;
        bool *is_there;
    } features[] = {{"managed", &settings.has_managed},
                    {"async", &settings.has_async},
                    {"peer", &settings.has_peer},
                    {"concurrent", &settings.has_concurrent},
                    {"svm", &settings.has_svm}};
    for (size_t i = 0; i < COUNT(features); i++)
        *features[i].is_there = true;
    char item[NAME_SIZE];
    for (const char *list = text_of("LACKS", ""); next_item(&list, item);) {
        size_t i = 0;
        while (i < COUNT(features) && strcasecmp(item, features[i].name) != 0)
            i++;
        if (i == COUNT(features))
            stop("STAND_IN_LACKS: \"%s\" is not managed, async, peer, concurrent or svm", item);
        *features[i].is_there = false;
    }
}

/* The last one named serves for the remaining devices. */
static void read_architectures(void)
{
    const char *list = text_of("ARCH", vendor.architecture);
    for (int device = 0; device < MAX_DEVICES; device++)
        if (!next_item(&list, settings.architectures[device]) && device > 0)
            memcpy(settings.architectures[device], settings.architectures[device - 1], NAME_SIZE);
    for (int device = 0; device < settings.devices; device++)
        if (strncmp(settings.architectures[device], vendor.architecture, strlen("gfx")) != 0)
            stop("STAND_IN_ARCH: \"%s\" is not like %s", settings.architectures[device],
                 vendor.architecture);
}

void read_settings(void)
{
    settings.devices = (int)number_of("DEVICES", 1, MAX_DEVICES);
    settings.warp = (int)number_of("WARP", vendor.warp, 64);
    settings.multiprocessors = (int)number_of("MULTIPROCESSORS", 2, 1024);
    settings.version = (int)number_of("VERSION", 0, INT32_MAX);
    settings.memory = number_of("MEMORY", 32 * GIB, 1024 * GIB);
    settings.host_memory = number_of("HOST_MEMORY", 64 * GIB, 1024 * GIB);
    settings.alignment = number_of("ALIGNMENT", vendor.alignment, GIB);
    if (__builtin_popcountl(settings.alignment) != 1)
        stop("STAND_IN_ALIGNMENT: %zu is not a power of two", settings.alignment);
    settings.polls = (long)number_of("POLLS", 1000, INT32_MAX);
    settings.reports_pageable = is_second_choice("PAGEABLE", "0", "1");
    settings.misuse_returns = is_second_choice("MISUSE", "stop", "return");
    settings.shuts_down_early = is_second_choice("SHUTDOWN", "late", "early");
    settings.skips_kernels = is_second_choice("KERNELS", "run", "skip");
    settings.traces = is_second_choice("TRACE", "0", "1");
    settings.failures = text_of("FAIL", "");
    settings.may_keep = text_of("MAY_KEEP", "");
    settings.counts = text_of("COUNTS", NULL);
    read_features();
    read_architectures();
}
