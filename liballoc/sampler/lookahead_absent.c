#include "sampler/lookahead.h"

bool oa_look_ahead(const ucontext_t *interrupted, void *scratch, oa_access_visitor *visit,
                   void *context)
{
    (void)interrupted, (void)scratch, (void)visit, (void)context;
    return false;
}
