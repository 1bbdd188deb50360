/* The machine that the STAND_IN_ variables describe. */
#ifndef STAND_IN_SETTINGS_H
#define STAND_IN_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MAX_DEVICES = 8, NAME_SIZE = 64 };

/* Each stand-in defines this. */
extern const struct vendor {
    const char *name; /* as in STAND_IN_CUDA_DEVICES */
    const char *architecture;
    int warp;
    size_t alignment;
    int general_error;
    int tebibytes_down; /* from the top of the address space to its first GPU's variables */
} vendor;

extern struct settings {
    int devices, warp, multiprocessors, version;
    char architectures[MAX_DEVICES][NAME_SIZE];
    size_t memory, host_memory, alignment;
    long polls;
    bool has_managed, has_async, has_peer, has_concurrent, has_svm, reports_pageable;
    bool misuse_returns, shuts_down_early, skips_kernels, traces;
    const char *failures, *may_keep, *counts;
} settings;

void read_settings(void);

/* Copies the next item of a list such as "a, b", and steps over it. False at the end. */
bool next_item(const char **list, char item[NAME_SIZE]);

/* A number with an optional K, M or G. Anything else ends the process, naming the variable. */
size_t parse_number(const char *variable, const char *text, size_t limit);

#endif
