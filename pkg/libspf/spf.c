/* The functions of spf.h. Each checks what must be known before Go is entered. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"

/* Each thread's message. A _Thread_local buffer would not fit the room that dlopen has for it. */
static pthread_key_t message;

/* Go's threads do not survive a fork, so a call in the child could hang. */
static int forked;

static void mark_child(void) { forked = 1; }

__attribute__((constructor)) static void prepare(void) {
    pthread_key_create(&message, free);
    pthread_atfork(NULL, NULL, mark_child);
}

const char *spf_message(void) {
    const char *text = pthread_getspecific(message);
    return text ? text : "";
}

/* Takes over a text from malloc. */
void spfSetMessage(char *text) {
    free(pthread_getspecific(message));
    pthread_setspecific(message, text);
}

static spf_status refuse(void) {
    spfSetMessage(strdup(forked ? "this process was forked after libspf was loaded; start it afresh, as Python's start method spawn does"
                                : "a pointer that the call needs is NULL; spf.h says which may be"));
    return SPF_FAILED;
}

#define ENTER(given, call) (!forked && (given) ? (call) : refuse())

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
