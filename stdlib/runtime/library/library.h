/* What a library's wrappers call in the runtime. Private, like abi.h. An `int` result is 0, or 1
 * with the message in dsl_last_error. */
#ifndef DSL_RUNTIME_LIBRARY_H
#define DSL_RUNTIME_LIBRARY_H

#ifndef DSL_RUNTIME_ABI_H /* generated source holds its text instead */
#include "stdlib/runtime/abi.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

const char *dsl_last_error(void);
void dsl_set_threads(int count);

/* What a watcher hears. It gives 0 to stop the run. */
typedef struct dsl_event {
  const char *printed;
  int64_t length;
  double seconds;  /* since the call began; negative if there is only text, or once it has ended */
  double fraction; /* of the loop that is running; negative if that is not known */
  int64_t has_ended;
} dsl_event;
/* Long calls on that thread then pass a dsl_event to `watcher` a few times a second. What is
 * printed goes to it too, or on other threads to `printer`. */
void dsl_set_watcher(int (*watcher)(const void *), size_t thread, int (*printer)(const void *));

/* ---- Calls of functions ---- */

typedef struct dsl_call {
  char room[1280];
} dsl_call;

/* NULL if this CPU lacks one of the features. Otherwise dsl_end must follow. */
dsl_context *dsl_begin(dsl_call *, const char *features);
/* Takes the status of compiled code, and frees all that the call acquired. */
int dsl_end(dsl_context *, int32_t status);

/* ---- Programs as objects. A string among their leaves is a `const char *`. ---- */

typedef struct dsl_object dsl_object;

dsl_object *dsl_object_create(const dsl_program *);
void dsl_object_destroy(dsl_object *);

/* `leaves` points to each leaf, and `extents` lists the dynamic extents of each in turn. */
int dsl_object_set(dsl_object *, int32_t port, const void *const *leaves, const size_t *extents,
                   const char *space);
int dsl_object_read(dsl_object *, const char *name, const char *text);

int dsl_object_run(dsl_object *);
int dsl_object_step(dsl_object *, int steps);
int dsl_object_finish(dsl_object *);
void dsl_object_reset(dsl_object *);

bool dsl_object_is_done(const dsl_object *);
int dsl_object_steps(const dsl_object *);
int dsl_object_active_strands(const dsl_object *);
int dsl_object_stable_strands(const dsl_object *);
size_t dsl_object_grid_size(const dsl_object *, int axis);
const char *dsl_object_space(const dsl_object *);
const char *dsl_object_warnings(dsl_object *);

/* Brings an output up to date, for the two functions after it. */
int dsl_object_fetch(dsl_object *, int32_t port);
const void *dsl_object_data(const dsl_object *, int32_t port, int32_t leaf);
size_t dsl_object_extent(const dsl_object *, int32_t port, int32_t leaf, int32_t axis);
const char *dsl_object_header(dsl_object *, const char *name);
int dsl_object_write(dsl_object *, const char *name, const char *path);

#ifdef __cplusplus
}
#endif
#endif
