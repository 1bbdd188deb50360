#include "rules.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "allocator/notation.h"
#include "allocator/spaces.h"

/* ---- Words ---- */

static struct oa_text part_of(struct oa_text text, size_t from, size_t to)
{
    struct oa_text part = {text.start + from, to - from}, clean;
    oa_text_split(&part, '\0', &clean);
    return clean;
}

/* Where WORD first stands with white space before and after it, or the length. */
static size_t find_word(struct oa_text text, const char *word)
{
    for (size_t at = 1; at < text.length; at++) {
        struct oa_text rest = {text.start + at, text.length - at};
        if (isspace((unsigned char)text.start[at - 1]) && oa_text_skip(&rest, word) &&
            rest.length > 0 && isspace((unsigned char)rest.start[0]))
            return at;
    }
    return text.length;
}

/* Takes a keyword off the front, with the space, colon or equals sign after it. */
static bool take_keyword(struct oa_text *text, const char *word, const char *separators)
{
    struct oa_text rest = *text;
    if (!oa_text_skip(&rest, word) || (rest.length > 0 && !strchr(separators, rest.start[0])))
        return false;
    size_t at = 0;
    while (at < rest.length && strchr(separators, rest.start[at]))
        at++;
    *text = part_of(rest, at, rest.length);
    return true;
}

static void copy_text(char to[static OA_PLAN_TEXT], struct oa_text text)
{
    (void)snprintf(to, OA_PLAN_TEXT, "%.*s", (int)text.length, text.start);
}

/* Splits TEXT at the last SEPARATOR, if a number follows that. */
static bool take_number(struct oa_text *text, char separator, int base, uint64_t *number)
{
    const char *found = memrchr(text->start, separator, text->length);
    if (!found)
        return false;
    char digits[OA_PLAN_TEXT], *end;
    copy_text(digits, part_of(*text, (size_t)(found - text->start) + 1, text->length));
    *number = strtoull(digits, &end, base);
    if (!isdigit((unsigned char)digits[0]) || *end != '\0' || (base == 10 && *number > INT_MAX / 2))
        return false;
    *text = part_of(*text, 0, (size_t)(found - text->start));
    return true;
}

/* ---- Rules ---- */

oa_status read_place(struct oa_text text, struct place *place, struct oa_complaint *complaint)
{
    *place = (struct place){.kind = AT_NAME};
    size_t in = find_word(text, "in");
    struct oa_text name = part_of(text, 0, in);
    struct oa_text function = part_of(text, oa_min(in + 2, text.length), text.length);
    uint64_t line;
    if (take_number(&function, '@', 10, &line)) {
        copy_text(place->function, function);
        place->function_line = (int)line;
    }
    if (take_number(&name, ':', 10, &place->number))
        place->kind = AT_LINE;
    else if (take_number(&name, '+', 16, &place->number))
        place->kind = AT_OFFSET;
    else if (name.length > 2 && memcmp(name.start + name.length - 2, "()", 2) == 0)
        name.length -= 2;
    oa_text_skip(&name, "./");
    copy_text(place->name, name);
    const char *dot = strchr(place->name, '.');
    bool is_like_a_file = place->kind == AT_NAME && dot && isalpha((unsigned char)dot[1]);
    if (name.length == 0 || is_like_a_file || (place->kind == AT_LINE && place->number == 0))
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "'%.*s' is not a place such as solver.c:41, or a function or array",
                           OA_TEXT_SHOWN(text));
    return OA_OK;
}

static oa_status add_frame(struct oa_plan_table *table, struct oa_plan_rule *rule,
                           struct oa_text text, bool is_static, struct oa_complaint *complaint)
{
    struct place place;
    if (text.length >= OA_PLAN_TEXT)
        return oa_complain(complaint, OA_TOO_MANY, "a place is longer than %d bytes",
                           OA_PLAN_TEXT - 1);
    if (rule->frame_count == OA_STACK_DEPTH || table->frame_count == OA_PLAN_FRAMES)
        return oa_complain(complaint, OA_TOO_MANY, "a rule may have %d places, and a plan %d",
                           OA_STACK_DEPTH, OA_PLAN_FRAMES);
    if (read_place(text, &place, complaint) != OA_OK)
        return OA_BAD_ARGUMENT;
    if (is_static && place.kind != AT_NAME)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "'static' needs the name of an array");
    struct oa_plan_frame *frame = &table->frames[table->frame_count++];
    *frame = (struct oa_plan_frame){.is_static = is_static};
    copy_text(frame->text, text);
    rule->frame_count++;
    return OA_OK;
}

static oa_status read_memory(struct oa_text text, struct oa_plan_rule *rule,
                             struct oa_complaint *complaint)
{
    struct oa_descriptor *traits = &rule->traits;
    if (oa_descriptor_from_text(text, true, traits, complaint) != OA_OK)
        return OA_BAD_ARGUMENT;
    if (traits->pinned || traits->space >= OA_SPACE_TARGET_HOST || oa_pools_follow_teams(traits))
        return oa_complain(complaint, OA_BAD_SPACE,
                           "a rule cannot have pinned or a GPU's memory, or a pool per team");
    bool is_spread =
        traits->partition == OA_PARTITION_BLOCKED || traits->partition == OA_PARTITION_INTERLEAVED;
    (void)snprintf(rule->name, sizeof rule->name, "plan: %s%s%s", oa_space_name(traits->space),
                   is_spread ? ", " : "", is_spread ? oa_trait_word(traits->partition) : "");
    return OA_OK;
}

static oa_status read_rule(struct oa_plan_table *table, struct oa_text text, const char *origin,
                           struct oa_complaint *complaint)
{
    struct oa_text memory = text, places;
    if (!oa_text_split(&memory, '=', &places) || memory.length == 0 || places.length == 0)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "'%.*s' is not a rule such as solver.c:41 = high_bw",
                           OA_TEXT_SHOWN(text));
    if (table->rule_count == OA_PLAN_RULES)
        return oa_complain(complaint, OA_TOO_MANY, "there are more than %d rules", OA_PLAN_RULES);
    struct oa_plan_rule *rule = &table->rules[table->rule_count];
    *rule = (struct oa_plan_rule){.first_frame = table->frame_count};
    (void)snprintf(rule->origin, sizeof rule->origin, "%.120s: '%.*s'", origin,
                   (int)oa_min(places.length, 120), places.start);
    oa_status status = OA_OK;
    bool is_static = take_keyword(&places, "static", " \t");
    for (size_t at = 0; status == OA_OK && (at == 0 || at < places.length);) {
        struct oa_text rest = {places.start + at, places.length - at};
        size_t end = is_static ? rest.length : find_word(rest, "from");
        struct oa_text frame = part_of(rest, 0, end);
        /* As it stands in a report. */
        frame.length -= frame.length > 0 && frame.start[frame.length - 1] == ',';
        status = add_frame(table, rule, frame, is_static, complaint);
        at += end + strlen("from");
    }
    if (status == OA_OK)
        status = read_memory(memory, rule, complaint);
    table->rule_count += status == OA_OK;
    return status;
}

bool read_places(struct oa_plan_table *table, const char *origin, const char *list)
{
    struct oa_complaint complaint;
    struct oa_text rest = oa_text_from(list), item;
    do {
        oa_text_split(&rest, ';', &item);
        if (read_rule(table, item, "--place", &complaint) != OA_OK) {
            oa_warn("%s: %s", origin, complaint.text);
            return false;
        }
        table->rules[table->rule_count - 1].is_by_hand = true;
    } while (rest.length > 0);
    return true;
}

/* ---- Files ---- */

static oa_status read_header(struct oa_text line, struct oa_complaint *complaint)
{
    size_t version;
    if (!take_keyword(&line, PLAN_FORMAT, " \t:=") ||
        oa_text_to_size(line, &version, complaint) != OA_OK || version == 0)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "this is no plan: a plan begins with '" PLAN_FORMAT " %d'",
                           PLAN_VERSION);
    if (version > PLAN_VERSION)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "the plan's format is version %zu, and this ompalloc reads up to %d",
                           version, PLAN_VERSION);
    return OA_OK;
}

/* Takes the next line off *REST, and gives it without its comment. */
static struct oa_text next_line(struct oa_text *rest)
{
    size_t end = 0, comment = SIZE_MAX;
    for (; end < rest->length && rest->start[end] != '\n' && rest->start[end] != '\r'; end++)
        if (rest->start[end] == '#')
            comment = oa_min(comment, end);
    struct oa_text line = part_of(*rest, 0, oa_min(comment, end));
    *rest = (struct oa_text){rest->start + end, rest->length - end};
    oa_text_skip(rest, "\r");
    oa_text_skip(rest, "\n");
    return line;
}

bool read_plan_text(struct oa_plan_table *table, const char *path, const char *text, size_t size)
{
    struct oa_text rest = {text, size};
    if (memchr(text, '\0', size)) {
        oa_warn("%s: this is no plan, or it is saved as UTF-16; a plan is text in UTF-8", path);
        return false;
    }
    oa_text_skip(&rest, "\xef\xbb\xbf");
    bool has_header = false, has_places = table->rule_count > 0;
    for (size_t number = 1; rest.length > 0 || !has_header; number++) {
        struct oa_text line = next_line(&rest);
        if (line.length == 0 && (has_header || rest.length > 0))
            continue;
        char origin[NAME_MAX + 32];
        (void)snprintf(origin, sizeof origin, "%s:%zu", basename(path), number);
        struct oa_complaint complaint;
        oa_status status = !has_header ? read_header(line, &complaint)
                           : take_keyword(&line, "min-size", " \t:=")
                               ? oa_text_to_size(line, &table->min_size, &complaint)
                               : read_rule(table, line, origin, &complaint);
        has_header = true;
        if (status != OA_OK) {
            oa_warn("%s:%zu: %s", path, number, complaint.text);
            return false;
        }
    }
    /* A rule by hand is for blocks of any size. */
    if (has_places)
        table->min_size = 0;
    return true;
}

bool read_plan_file(struct oa_plan_table *table, const char *path)
{
    static char text[MOST_PLAN_BYTES];
    struct stat facts;
    int file = open(path, O_RDONLY | O_NONBLOCK);
    ssize_t size = -1;
    const char *fault =
        file < 0 || fstat(file, &facts) != 0 ? strerror(errno)
        : !S_ISREG(facts.st_mode)         ? "it must be a plain file, since each process reads it"
        : facts.st_size > MOST_PLAN_BYTES ? "it is larger than 1 MiB, which no plan is"
        : (size = read(file, text, sizeof text)) < 0 ? strerror(errno)
                                                     : NULL;
    if (file >= 0)
        close(file);
    if (fault)
        oa_warn("cannot read the plan '%s': %s", path, fault);
    return size >= 0 && read_plan_text(table, path, text, (size_t)size);
}
