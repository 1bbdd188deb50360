#include "observe/phases.h"

static const struct oa_site *columns[OA_SNAPSHOT_COLUMNS];
static bool has_grown;

void oa_phases_note_growth(struct oa_site *site)
{
    if (!oa_snapshot->is_tuning)
        return;
    if (site->column == 0 && site->folded.live >= (int64_t)OA_LEAST_ARRAY &&
        oa_snapshot->column_count < OA_SNAPSHOT_COLUMNS) {
        columns[oa_snapshot->column_count] = site;
        site->column = ++oa_snapshot->column_count;
    }
    has_grown |= site->column != 0;
}

/* The bytes that FIRST has beyond SECOND. Counting stops past ENOUGH. */
static int64_t excess(const int64_t *first, const int64_t *second, int64_t enough)
{
    int64_t bytes = 0;
    for (uint32_t i = 0; i < oa_snapshot->column_count && bytes <= enough; i++)
        bytes += first[i] > second[i] ? first[i] - second[i] : 0;
    return bytes;
}

static void widen(int64_t *phase, const int64_t *live)
{
    for (uint32_t i = 0; i < oa_snapshot->column_count; i++)
        phase[i] = phase[i] > live[i] ? phase[i] : live[i];
}

/* A crest widens the phase that is most like it, if either holds nearly all of the other, or if the
 * table is full. That errs only on the side of too much. */
void oa_phases_note_crest(void)
{
    static int64_t live[OA_SNAPSHOT_COLUMNS];
    if (!has_grown)
        return;
    has_grown = false;
    for (uint32_t i = 0; i < oa_snapshot->column_count; i++)
        live[i] = columns[i]->folded.live > 0 ? columns[i]->folded.live : 0;
    bool is_full = oa_snapshot->phase_count == OA_SNAPSHOT_PHASES;
    int64_t least = is_full ? INT64_MAX : (int64_t)OA_LEAST_ARRAY / 2, *likest = NULL;
    for (uint32_t i = 0; i < oa_snapshot->phase_count; i++) {
        int64_t *phase = oa_snapshot->phases[i], more = excess(live, phase, least);
        if (more == 0)
            return;
        int64_t less = excess(phase, live, least);
        if (more <= least || less <= least) {
            least = more < less ? more : less;
            likest = phase;
        }
    }
    if (likest)
        widen(likest, live);
    else
        memcpy(oa_snapshot->phases[oa_snapshot->phase_count++], live, sizeof live);
}
