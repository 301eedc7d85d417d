/* What compiled code and the runtime know of each other. Private: it changes with the compiler.
 *
 * Values cross as *leaves*: dense row-major arrays of one scalar type, a lone scalar having rank 0.
 * A bool is one byte, 0 or 1, and a string is a `const dsl_string *`. A port's type is text:
 *
 *   scalar   bool string int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64
 *            float16 bfloat16
 *   type     scalar                        one leaf
 *            tensor<scalar>[2,?]           one leaf; the value brings the extent of each ?
 *            type[4]   type[]              each leaf of the element gains a first axis
 *            Name{a:type,b:type}           the members' leaves, in order
 *            image<scalar>(d)[3]           samples (slowest axis first, then the value's shape),
 *                                          origin float64[d], and directions float64[d,d], whose
 *                                          column a is the step along axis a
 *            spatial image…                an image that is declared so; also multichannel image…
 *
 * A list of n images is a struct named image_list, spatial_image_list or multichannel_image_list.
 * Its members are _samples, with those of all the images along one axis; int32 _starts[n] and
 * _sizes[n,d], slowest axis first; _origins; _directions; and the names of the files.
 */
#ifndef DSL_RUNTIME_ABI_H
#define DSL_RUNTIME_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread's view of one call or run. Each task of dsl_parallel gets its worker's own. */
typedef struct dsl_context dsl_context;

/* Immutable, and alive until the run ends. `bytes` ends with a NUL that `length` leaves out. */
typedef struct dsl_string {
  int64_t length;
  const char *bytes;
} dsl_string;

/* ---- The description of a program ---- */

typedef enum dsl_port_role {
  DSL_PORT_INPUT,  /* an option of the executable */
  DSL_PORT_LOAD,   /* a file named in the program; no option */
  DSL_PORT_OUTPUT, /* a top-level output */
  /* A strand's output. Each leaf gains a first axis over the strands. For a dynamic sequence the
   * leaves are int32 lengths[strands], then the sequences' elements end to end. */
  DSL_PORT_STRAND_OUTPUT,
  DSL_PORT_FIXED /* an input or load that was read while compiling; it only keeps its number */
} dsl_port_role;

typedef struct dsl_port {
  int32_t role;
  const char *name;
  const char *type;
  const char *help;         /* may be empty */
  const char *default_text; /* for --help; empty unless the program computes a default */
  const char *file;         /* a load's file or an input's default file; may be empty */
  const char *member;       /* the member of an .npz that `file` names; may be empty */
  const char *grid_of;      /* the port on whose grid an output image lies; may be empty */
  const char *copy_of;      /* the port of which it is a copy; may be empty */
  const char *where;        /* "file:line:column" of the declaration */
} dsl_port;

typedef enum dsl_strand_kind { DSL_NO_STRANDS, DSL_GRID, DSL_COLLECTION } dsl_strand_kind;

typedef struct dsl_program {
  const char *name;
  int32_t strands;      /* a dsl_strand_kind */
  int32_t full_dialect; /* 0 in 1.0 and 2.0, which read images as Diderot does */
  const char *space;    /* the world space that embedded images named ("RAS", ...), or empty */
  const char *images;   /* what their files said, as printKnownImages spells it */
  const char *sources;  /* the files that the compiler read, one path a line */
  const char *features; /* CPU features that the code needs, as "avx2,fma" */
  int32_t port_count;
  const dsl_port *ports;
  int32_t (*run)(dsl_context *); /* 0, or 1 after a fault whose message is in the context */
} dsl_program;

/* An executable's object defines this, and the runtime's main runs it. */
extern const dsl_program dsl_this_program;

/* ---- Inputs and outputs. Every input is read before `run` starts, and stays until it ends. ----
 */

/* False if the program must compute its own default. A default file counts as given. */
bool dsl_input_given(dsl_context *, int32_t port);
const void *dsl_input_data(dsl_context *, int32_t port, int32_t leaf);
int32_t dsl_input_extent(dsl_context *, int32_t port, int32_t leaf, int32_t axis);

/* Gives a load's port the value in this file, until it is closed. False after a fault. */
bool dsl_read_file(dsl_context *, int32_t port, const dsl_string *name);
void dsl_close_file(dsl_context *, int32_t port);

/* A port is published by one dsl_output_data per leaf, one dsl_output_extent per axis of each, and
 * then dsl_output_done, until which the data stay valid. That returns false after a fault. */
void dsl_output_data(dsl_context *, int32_t port, int32_t leaf, const void *data);
void dsl_output_extent(dsl_context *, int32_t port, int32_t leaf, int32_t axis, int32_t extent);
bool dsl_output_done(dsl_context *, int32_t port);

/* ---- Strands. The program serves requests until it is told to finish. ---- */

/* Called for each iterator of a grid, the first iterator being axis 0. */
void dsl_grid_extent(dsl_context *, int32_t axis, int32_t extent);

enum {
  DSL_REQUEST_FINISH = 0,    /* publish the final outputs and return */
  DSL_REQUEST_SNAPSHOT = -1, /* publish the outputs of all live strands and ask again */
  DSL_REQUEST_ABORT = -2     /* return at once; the context has the message, if there is one */
};
/* Reports progress and returns the next request: a positive number of super-steps to run at most
 * (INT32_MAX for no limit), or one of the above. The first call comes before the global start
 * block, and the runtime must request steps at least once for that block to run. */
int32_t dsl_next_request(dsl_context *, int32_t steps_done, int32_t active, int32_t stable);

/* A spatial index over `count` points of `dim` coordinates each, stored point by point as float or
 * double. It fills `order` with the points' numbers, sorted so that each aligned run of 16 lies
 * close together; a point's *slot* is its place in `order`. The index is one heap block, with the
 * points near its start, by slot.
 * `previous` is NULL, or an index of the same kind of points, which it reuses or frees.
 * Returns NULL if memory runs out. */
void *dsl_index_build(dsl_context *, int32_t dim, bool is_double, int32_t count, const void *points,
                      int32_t *order, void *previous);
/* Serves `lanes` queries at once. `queries` has dim rows of centres, then one of radii, each
 * `lanes` long, in the points' type; a radius that is not positive asks for nothing. Returns a heap
 * block: a count, then that many ascending slots, which include every point within some query's
 * radius and few others. Returns NULL if memory runs out. */
int32_t *dsl_index_query(dsl_context *, const void *index, int32_t lanes, const void *queries);

/* ---- Memory. Blocks are 64-byte aligned, may be freed by any thread, and end with the run. ----
 */

/* NULL if memory runs out or `bytes` is negative. An empty block is not NULL. */
void *dsl_alloc(dsl_context *, int64_t bytes);
/* Keeps the first `used` bytes and makes room for `bytes`, in amortised constant time. */
void *dsl_grow(dsl_context *, void *block, int64_t used, int64_t bytes);
void dsl_free(dsl_context *, void *block); /* accepts NULL */

/* ---- Sorting ---- */

/* Reorders `count` signed keys of 4 or 8 bytes, so that the places [from, to) hold what they would
 * in ascending order. The expected time is linear in `count` if those places are few. */
void dsl_sort(dsl_context *, void *keys, int32_t key_bytes, int32_t count, int32_t from,
              int32_t to);

/* ---- Threads ---- */

/* Runs elements [begin, end) with `workspace` as scratch memory. Returns 0, or 1 after a fault. */
typedef int32_t (*dsl_task)(dsl_context *, const void *captures, void *workspace, int32_t begin,
                            int32_t end);
/* Hands out [0, count) dynamically. The caller's thread uses `workspace`; each other gets its own
 * of `workspace_bytes`. After faults, returns 1 with the message of the lowest failing element. */
int32_t dsl_parallel(dsl_context *, dsl_task, const void *captures, int32_t count, void *workspace,
                     int64_t workspace_bytes);
/* False, with a message, once the caller wants the run to stop. */
bool dsl_goes_on(dsl_context *);
/* How many threads dsl_parallel would use. */
int32_t dsl_threads(dsl_context *);

/* ---- Ranks, with --mpi. Row r of `count` belongs to rank (r >> dsl_turn_bits) % dsl_ranks. ----
 */

int32_t dsl_rank(dsl_context *);
int32_t dsl_ranks(dsl_context *);
int32_t dsl_turn_bits(dsl_context *, int32_t count);
/* All ranks call these together. They give false, or -1, after a fault on any. */
bool dsl_share_rows(dsl_context *, int32_t count, void *column, int64_t row_bytes);
/* For a column of heap blocks and one of int32 lengths. With `replaces`, frees the old blocks. */
bool dsl_share_sequences(dsl_context *, int32_t count, void *blocks, void *lengths,
                         int64_t element_bytes, bool replaces);
int32_t dsl_share_greatest(dsl_context *, int32_t value);

/* ---- The GPU, with --gpu. A `base` points into an array, and a `place` at some of its scalars.
 * Those that give a bool give false after a fault. ---- */

typedef enum dsl_gpu_content { DSL_GPU_BLANK, DSL_GPU_READ_ONLY, DSL_GPU_CONSTANT } dsl_gpu_content;
enum {
  DSL_GPU_QUERY_BYTES = 512, /* of an item's scratch memory, for each search of neighbours */
  DSL_GPU_SMALL_ARRAY_BYTES = 16384, /* so much takes little longer to move than one scalar does */
  DSL_GPU_MOST_ARGUMENTS = 120       /* OpenCL promises a kernel 1024 bytes of them */
};

bool dsl_gpu_begin(dsl_context *);
/* Names an array that kernels may use. Heap blocks and inputs are found without it, but a blank
 * array need not be sent. */
void dsl_gpu_track(dsl_context *, const void *start, int64_t bytes, int32_t content);
/* Makes the host's copy current, or with NULL all of them. */
bool dsl_gpu_fetch(dsl_context *, const void *base, bool writes);
bool dsl_gpu_will_load(dsl_context *, const void *base, void *place, int64_t bytes);
bool dsl_gpu_has_stored(dsl_context *, const void *base, const void *place, int64_t bytes);
bool dsl_gpu_copy(dsl_context *, const void *to_base, void *to, const void *from_base,
                  const void *from, int64_t bytes);
/* Adds the array to the buffers of the next launch, and gives the offset of `base` in it. */
int64_t dsl_gpu_argument(dsl_context *, const void *base, bool writes);
/* Runs so many work groups of a kernel in OpenCL C, which take about `work` operations. It gets its
 * first group's number, the status, the items' room for faults, the groups' scratch memory and its
 * size, and a buffer of all the 8-byte `words`; then as many of those as DSL_GPU_MOST_ARGUMENTS
 * allows beside the buffers; and then the buffers. A kernel with no `fault_words` may still be
 * running. Gives 0; or 1 with the `fault_words` of the lowest failing item in `words`; or -1 after
 * a fault. */
int32_t dsl_gpu_launch(dsl_context *, const dsl_string *source, const dsl_string *place,
                       int32_t groups, int32_t group_size, double work, void *words,
                       int32_t word_count, int32_t fault_words, int64_t scratch_bytes);
/* Whether the array is large, and its use by the host would take a copy, now or later. */
bool dsl_gpu_is_away(dsl_context *, const void *base, bool writes);
/* dsl_sort and dsl_index_build, on the device if only that has the keys or the points. */
bool dsl_gpu_sort(dsl_context *, const void *base, void *keys, int32_t key_bytes, int32_t count,
                  int32_t from, int32_t to);
void *dsl_gpu_index_build(dsl_context *, int32_t dim, bool is_double, int32_t count,
                          const void *points, int32_t *order, void *previous);

/* ---- Text ---- */

typedef enum dsl_channel { DSL_PRINT, DSL_FAULT } dsl_channel; /* DSL_FAULT builds the message */
void dsl_write_text(dsl_context *, int32_t channel, const char *bytes, int64_t length);
void dsl_write_bool(dsl_context *, int32_t channel, bool);
void dsl_write_signed(dsl_context *, int32_t channel, int64_t);
void dsl_write_unsigned(dsl_context *, int32_t channel, uint64_t);
void dsl_write_float32(dsl_context *, int32_t channel, float);
void dsl_write_float64(dsl_context *, int32_t channel, double);
/* Equal bytes give the same string within a run, so repeated calls do not use up memory. */
const dsl_string *dsl_string_from_bytes(dsl_context *, const void *bytes, int32_t length);

#ifdef __cplusplus
}
#endif
#endif
