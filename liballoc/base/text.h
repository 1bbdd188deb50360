/* Reading settings as people type them: any letter case, stray spaces, quotes and units. */
#ifndef OA_BASE_TEXT_H
#define OA_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/message.h"

/* A piece of a longer string. */
struct oa_text {
    const char *start;
    size_t length;
};

/* The arguments for "%.*s". Long text is cut, so that the rest of the message still shows. */
#define OA_TEXT_SHOWN(text) (int)((text).length < 60 ? (text).length : 60), (text).start

/* STRING without the white space and the pairs of quotes around it. NULL gives empty text. */
struct oa_text oa_text_from(const char *string);

/* Takes what precedes SEPARATOR off *REST into *HEAD, and cleans both as oa_text_from does.
 * Without a separator it takes everything and returns false. */
bool oa_text_split(struct oa_text *rest, char separator, struct oa_text *head);

/* Ignores letter case, in every locale alike. WORD is in lower case. */
bool oa_text_is(struct oa_text text, const char *word);

/* Removes PREFIX, if TEXT starts with it. */
bool oa_text_skip(struct oa_text *text, const char *prefix);

/* A number of bytes: 4096, 0x1000, 4k, 4 KB, 4KiB, 1.5G. Every unit is a power of 1024. */
oa_status oa_text_to_size(struct oa_text text, size_t *size, struct oa_complaint *complaint);

/* A size, or else a percentage from 0 to 100 of some whole, such as 25% or 12.5 %. */
struct oa_amount {
    size_t value; /* bytes, or millionths of the whole */
    bool is_share;
};
oa_status oa_text_to_amount(struct oa_text text, struct oa_amount *amount,
                            struct oa_complaint *complaint);

static inline size_t oa_amount_of(struct oa_amount amount, size_t whole)
{
    return amount.is_share ? (size_t)((__uint128_t)whole * amount.value / 1000000) : amount.value;
}

#endif
