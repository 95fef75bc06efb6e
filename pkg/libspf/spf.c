/* The functions of spf.h. Each checks what must be known before Go is entered. */
#include <stdio.h>
#include <stdlib.h>

#include "_cgo_export.h"

static _Thread_local char message[4096];

const char *spf_message(void) { return message; }

spf_status spfFail(const char *reason) {
    snprintf(message, sizeof message, "%s", reason);
    return SPF_FAILED;
}

/* Go's threads do not survive a fork, so a call in the child could hang. */
static int forked;

#ifndef _WIN32
#include <pthread.h>
static void mark_child(void) { forked = 1; }
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, mark_child); }
#endif

static spf_status refuse(const char *function) {
    snprintf(message, sizeof message, "%s: %s", function,
             forked ? "this process was forked after the library was loaded; start it afresh, as Python's start method spawn does"
                    : "a pointer that it needs is NULL; see spf.h");
    return SPF_FAILED;
}

#define ENTER(given, call) (!forked && (given) ? (call) : refuse(__func__))

spf_status spf_open(const char *model, double tolerance, const char *state, spf_session **session) {
    if (session) *session = NULL;
    return ENTER(model && session, spfOpen((char *)model, tolerance, (char *)state, session));
}

spf_status spf_step(spf_session *session, const spf_row *row) {
    return ENTER(session && row, spfStep(session, (spf_row *)row));
}

spf_status spf_run(spf_session *session, const spf_row *rows, size_t count, double *answers, size_t *done) {
    if (done) *done = 0;
    return ENTER(session && done && (!count || (rows && answers)), spfRun(session, (spf_row *)rows, count, answers, done));
}

spf_status spf_uses(spf_session *session, const char *name, int *used) {
    return ENTER(session && name && used, spfUses(session, (char *)name, used));
}

spf_status spf_save(spf_session *session, const char *state) {
    return ENTER(session && state, spfSave(session, (char *)state));
}

void spf_close(spf_session *session) {
    if (session && !forked) spfClose(session);
}

spf_status spf_train(const char *problem, const char *settings, const char *model, const volatile int *stop) {
    return ENTER(problem && model, spfTrain((char *)problem, (char *)settings, (char *)model, (int *)stop));
}

spf_status spf_resolve(const char *problem, char **text) {
    if (text) *text = NULL;
    return ENTER(problem && text, spfResolve((char *)problem, text));
}

void spf_free(char *text) { free(text); }
