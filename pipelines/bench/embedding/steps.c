/* steps MODEL ROWS COUNT: writes the microseconds of each step, and then the sum of x[0], as doubles. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "spf.h"

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv) {
    static double rows[1 << 20];
    spf_session *s;
    FILE *file = argc == 4 ? fopen(argv[2], "rb") : NULL;
    if (!file) return fputs("usage: steps MODEL ROWS COUNT\n", stderr), 2;
    if (spf_open(argv[1], SPF_DEFAULT, NULL, &s)) return fprintf(stderr, "%s\n", spf_message()), 1;

    size_t m = s->column_count, values = fread(rows, sizeof *rows, sizeof rows / sizeof *rows, file), count = atol(argv[3]);
    double *results = calloc(count + 1, sizeof *results);
    for (size_t j = 0; j < count; j++) {
        spf_row row = {.values = rows + j * m % values, .count = m};
        int64_t began = nanoseconds();
        if (spf_step(s, &row)) return fprintf(stderr, "%s\n", spf_message()), 1;
        results[j] = (nanoseconds() - began) / 1e3;
        results[count] += s->x[0];
    }
    return fwrite(results, sizeof *results, count + 1, stdout) != count + 1;
}
