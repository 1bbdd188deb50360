/* A vendor's library of mathematics must give in the simulator what the host's does. */
#include <float.h>
#include <math.h>
#include <stdio.h>

enum { MOST_RESULTS = 64 };

/* clang-format off */
#define EACH_FUNCTION(one, two)                                                                    \
    one(sqrt) one(sin) one(cos) one(tan) one(exp) one(log) one(atan) one(tanh) one(cbrt) one(erf)  \
    one(round) one(floor) two(pow) two(fmod) two(hypot) two(atan2)
/* clang-format on */

#define ONE(name) *at++ = name(x), *at++ = name##f((float)x);
#define TWO(name) *at++ = name(x, 1.7), *at++ = name##f((float)x, 1.7F);

static void evaluate(double x, double *at)
{
    EACH_FUNCTION (ONE, TWO)
}

int main(void)
{
    /* The last takes sines and cosines through their slow path. */
    const double inputs[] = {0.3, 2.5, 41.7, 1e22};
    int mistakes = 0;
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        double x = inputs[i], host[MOST_RESULTS] = {0}, gpu[MOST_RESULTS] = {0};
        evaluate(x, host);
#pragma omp target map(gpu)
        evaluate(x, gpu);
        for (int j = 0; j < MOST_RESULTS; j++) {
            double tolerance = 8 * (j % 2 ? FLT_EPSILON : DBL_EPSILON) * fabs(host[j]);
            if (host[j] == gpu[j] || fabs(host[j] - gpu[j]) <= tolerance)
                continue;
            printf("result %d for %g is %a, and %a on the host\n", j, x, gpu[j], host[j]);
            mistakes++;
        }
    }
    return mistakes != 0;
}
