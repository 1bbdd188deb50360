/* `print *` and the statements that end a program. A statement gathers its items as a format and
 * values for the host's printf, so that the lines of two threads do not mix. */
#include "base/message.h"
#include "base/record.h"
#include "fortran/descriptor.h"
#include "libc/libc.h"

enum { ERROR_UNIT = 0, OUTPUT_UNIT = 6, LINE_BYTES = 256, LINE_VALUES = 16, ITEM_BYTES = 24 };

struct line {
    enum oa_record_kind kind;
    uint32_t length, value_count;
    bool follows_text; /* strings run together, and other items have a blank between */
    uint64_t values[LINE_VALUES];
    char format[LINE_BYTES];
};

static void compose(struct oa_record *record, const struct line *line)
{
    oa_record_string(record, line->format, line->length);
    for (uint32_t i = 0; i < line->value_count; i++)
        oa_record_word(record, line->values[i]);
}

static OA_OUTLINE void send(struct line *line)
{
    struct oa_record record = {0};
    if (line->kind == OA_RECORD_PRINTF)
        line->format[line->length++] = '\n';
    compose(&record, line);
    if (oa_record_open(&record)) {
        compose(&record, line);
        oa_record_close(&record, line->kind);
    }
    line->length = line->value_count = 0;
    line->follows_text = false;
}

/* A list may go on in another line. */
static OA_OUTLINE bool add(struct line *line, const char *format, int count, uint64_t first,
                           uint64_t second)
{
    if (line->length + ITEM_BYTES > LINE_BYTES || line->value_count + count > LINE_VALUES)
        send(line);
    while (*format)
        line->format[line->length++] = *format++;
    for (int i = 0; i < count; i++)
        line->values[line->value_count++] = i == 0 ? first : second;
    line->follows_text = false;
    return true;
}

static uint64_t bits_of(double value)
{
    return __builtin_bit_cast(uint64_t, value);
}

struct line *_FortranAioBeginExternalListOutput(int unit, const char *file, int source_line)
{
    if (unit != OUTPUT_UNIT && unit != ERROR_UNIT)
        oa_stop_quoting("%s%s:%lu: a kernel can write only to the units for output and errors", "",
                        file ? file : "", source_line);
    struct line *line = oa_fortran_require(sizeof *line);
    line->kind = unit == OUTPUT_UNIT ? OA_RECORD_PRINTF : OA_RECORD_MESSAGE;
    line->length = line->value_count = 0;
    line->follows_text = false;
    return line;
}

int _FortranAioEndIoStatement(struct line *line)
{
    send(line);
    free(line);
    return 0;
}

bool _FortranAioOutputAscii(struct line *line, const char *text, size_t length)
{
    add(line, line->follows_text ? "" : " ", 0, 0, 0);
    for (size_t i = 0; i < length; i++)
        add(line, text[i] == '%' ? "%%" : (char[]){text[i], '\0'}, 0, 0, 0);
    return line->follows_text = true;
}

bool _FortranAioOutputLogical(struct line *line, bool value)
{
    return add(line, value ? " T" : " F", 0, 0, 0);
}

#define DEFINE_INTEGER(bits)                                                                       \
    bool _FortranAioOutputInteger##bits(struct line *line, int##bits##_t value)                    \
    {                                                                                              \
        return add(line, " %ld", 1, value, 0);                                                     \
    }

DEFINE_INTEGER(8)
DEFINE_INTEGER(16)
DEFINE_INTEGER(32)
DEFINE_INTEGER(64)

#define DEFINE_REAL(bits, type, format)                                                            \
    bool _FortranAioOutputReal##bits(struct line *line, type value)                                \
    {                                                                                              \
        return add(line, " " format, 1, bits_of(value), 0);                                        \
    }                                                                                              \
                                                                                                   \
    bool _FortranAioOutputComplex##bits(struct line *line, type real, type imaginary)              \
    {                                                                                              \
        return add(line, " (" format "," format ")", 2, bits_of(real), bits_of(imaginary));        \
    }

DEFINE_REAL(32, float, "%#.9G")
DEFINE_REAL(64, double, "%#.17G")

static void add_element(struct line *line, int code, const char *element, size_t size)
{
    const float *singles = (const float *)element;
    const double *doubles = (const double *)element;
    if (code == OA_REAL_4)
        _FortranAioOutputReal32(line, *singles);
    else if (code == OA_REAL_8)
        _FortranAioOutputReal64(line, *doubles);
    else if (code == OA_COMPLEX_4)
        _FortranAioOutputComplex32(line, singles[0], singles[1]);
    else if (code == OA_COMPLEX_8)
        _FortranAioOutputComplex64(line, doubles[0], doubles[1]);
    else if (code == OA_CHARACTER)
        _FortranAioOutputAscii(line, element, size);
    else if (code >= OA_INTEGER_1 && code <= OA_INTEGER_8)
        _FortranAioOutputInteger64(line, oa_integer_at(element, size));
    else if (code == OA_LOGICAL_1 || (code >= OA_LOGICAL_2 && code <= OA_LOGICAL_8))
        _FortranAioOutputLogical(line, oa_integer_at(element, size) != 0);
    else
        oa_stop("a kernel cannot print an item of this type (code %lu)", code, 0);
}

bool _FortranAioOutputDescriptor(struct line *line, const struct oa_array *array)
{
    for (size_t i = 0; i < oa_array_count(array); i++)
        add_element(line, array->code, oa_array_element(array, i), array->element_size);
    return true;
}

/* ---- Ending the program ---- */

_Noreturn void _FortranAStopStatement(int code, bool is_error, bool is_quiet)
{
    oa_exit(code, is_quiet ? "" : is_error ? "ERROR STOP %s%ld" : "STOP %s%ld", "");
}

_Noreturn void _FortranAStopStatementText(const char *text, size_t length, bool is_error,
                                          bool is_quiet)
{
    char copy[LINE_BYTES];
    for (size_t i = 0; i < sizeof copy; i++)
        copy[i] = i < length && i + 1 < sizeof copy ? text[i] : '\0';
    oa_exit(is_error, is_quiet ? "" : is_error ? "ERROR STOP %s" : "STOP %s", copy);
}

_Noreturn void _FortranAReportFatalUserError(const char *message, OA_SOURCE)
{
    oa_stop_quoting("%s, at %s:%lu", message, file ? file : "", line);
}
