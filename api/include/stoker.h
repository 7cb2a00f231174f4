/* libstoker: what a science app needs from its client, be that Stoker, BOINC or none. See docs/api.md.
 *
 * A process runs one task at a time, so the task is implicit. The library stops the app only inside the calls
 * that are marked as safe points; BOINC's way, a signal handler that sleeps, was turned down because it
 * leaves kernels running and loses the work since the last checkpoint.
 *
 * The ABI only grows. A struct that the library hands out gains members at its end, and one that the app
 * hands in begins with its size. Nothing throws, and any thread may make any call. Text that the library
 * returns is UTF-8 and lasts until the task ends, unless the call says otherwise. */
#ifndef STOKER_H
#define STOKER_H

#include <stddef.h>
#include <stdint.h>

#define STOKER_API __attribute__((visibility("default")))
#define STOKER_NORETURN __attribute__((noreturn))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef int stoker_status;
enum {
  STOKER_OK = 0,
  STOKER_ERROR = 1,             /* Any failure that has no code of its own. */
  STOKER_ERROR_USAGE = 2,       /* A bad argument, or a call out of order. */
  STOKER_ERROR_FILE = 3,        /* A file cannot be read or written. */
  STOKER_ERROR_UNSUPPORTED = 4, /* The card or its driver lacks the feature. */
  STOKER_ERROR_DRIVER = 5,      /* The driver or the card is missing, or too old. Worth another try later. */
  STOKER_ERROR_MEMORY = 6,      /* The card is short of memory, or taken. Worth another try later. */
  STOKER_PENDING = 7,           /* Not finished yet. */
  STOKER_STOPPED = 8            /* Only after stoker_start_script(): the app is to exit. */
};

/* Why this thread's last call failed. Lasts until its next failure. */
STOKER_API const char* stoker_last_error(void);

/* Makes `message` this thread's last error, and returns `status`. */
STOKER_API stoker_status stoker_set_error(stoker_status status, const char* message);

/* Returns if `status` is STOKER_OK. Otherwise prints the last error and ends the process: by a temporary exit
 * if the error is worth another try, else by failing the task. */
STOKER_API void stoker_check(stoker_status status);

/* The library's version, such as "0.1.0". */
STOKER_API const char* stoker_version(void);

/* ---- Start and end ---- */

/* Joins the client, if there is one, and takes every `--device N` out of the arguments. Both may be null. */
STOKER_API stoker_status stoker_start(int* argc, char** argv);

/* The same for a script, whose interpreter has its own buffers and its own way to exit. argv[0] is the
 * script, and a
 * `--device` without a number stays. A stop does not end the process: the safe point returns, with
 * STOKER_STOPPED if it returns a status. The task ends when the process calls exit(), and with that status
 * unless it was stopped. */
STOKER_API stoker_status stoker_start_script(int* argc, char** argv);

/* Non-zero once a safe point has told a script to exit. */
STOKER_API int stoker_is_stopping(void);

/* Non-zero if no client runs this task. */
STOKER_API int stoker_is_standalone(void);

/* The text of an element of init_data.xml, such as "wu_name" or "project_preferences". Null if absent. */
STOKER_API const char* stoker_task_info(const char* name);

/* Releases the cards, flushes C's streams and exits. Status 0 means that the task succeeded. */
STOKER_API STOKER_NORETURN void stoker_finish(int status);

/* Says that the task has succeeded, and takes another into this process, so that contexts and buffers serve
 * again. Returns non-zero if one came: it has the same cards, but its own folder, stdout and stderr, and the
 * arguments that `argc` and `argv` now hold. Both may be null. Otherwise only clean up, and call
 * stoker_finish(0). Close the task's files first; no other thread may be in the library meanwhile. */
STOKER_API int stoker_next_task(int* argc, char*** argv);

/* Exits, and asks the client to start the task again after `seconds`. */
STOKER_API STOKER_NORETURN void stoker_temporary_exit(int seconds, const char* reason);

/* ---- Files ---- */

/* The path to open for a logical file name such as "in" or "out". Null on failure. */
STOKER_API const char* stoker_resolve(const char* name);

/* ---- Cards ---- */

/* What is not known is an empty string, -1 for a number that names something, or 0 for an amount. */
typedef struct stoker_device {
  size_t size; /* Of this struct, as whoever filled it in knows it. */
  const char* id;
  const char* name;
  const char* vendor; /* "nvidia", "amd", "intel" or "other" */
  const char* uuid;
  const char* pci;          /* "0000:65:00.0" */
  const char* rdma_adapter; /* The nearest, such as "mlx5_0". */
  uint64_t memory_bytes;
  double peak_fp32_flops;
  const int* cpus; /* Those near the card. */
  size_t cpu_count;
  int numa_node;
  int number; /* The N of `--device N`. */
  int cuda_ordinal;
  int opencl_index;
} stoker_device;

/* How many cards the task has. With no client: one for each `--device`, or else one, the best. */
STOKER_API size_t stoker_device_count(void);

/* Null if there is no such card. Only Stoker describes a card in full; elsewhere, open it first. */
STOKER_API const stoker_device* stoker_device_at(size_t index);

/* Adds what a driver says to what is known of a card. The CUDA and OpenCL parts call this. */
STOKER_API stoker_status stoker_describe_device(size_t index, const stoker_device* found);

/* Waits until the cards are this task's. Load input and build contexts before, run kernels after. A safe
 * point. */
STOKER_API stoker_status stoker_acquire(void);

/* Passes the cards to the next task, for good. Call it when the last kernel has ended. */
STOKER_API void stoker_release(void);

/* ---- Progress, safe points and checkpoints ---- */

/* Tells the client how much is done, from 0 to 1. */
STOKER_API void stoker_progress(double fraction_done);

/* Reports progress, and lets the client pause or stop the app here. Returns non-zero if the app should call
 * stoker_save_checkpoint() now: the period has passed, or the client asks, or it is about to stop the app.
 * Costs no system call while nothing is asked. */
STOKER_API int stoker_safe_point(double fraction_done);

/* Replaces the checkpoint, atomically and durably, together with what the app has written so far. When the
 * task resumes, what was added to its files after that is cut off. A safe point: if the client wants the app
 * to stop, this does not return. */
STOKER_API stoker_status stoker_save_checkpoint(const void* data, size_t size);

/* Sets `data` to the last checkpoint, or to null if there is none. It lasts until the next load or save. */
STOKER_API stoker_status stoker_load_checkpoint(const void** data, size_t* size);

/* While any thread is between these two, the app is neither paused nor stopped. They nest. */
STOKER_API void stoker_begin_critical(void);
STOKER_API void stoker_end_critical(void);

/* ---- Messages to and from the project ---- */

STOKER_API stoker_status stoker_send_trickle(const char* variety, const char* text);

/* Takes the oldest message from the project, or returns null. It lasts until this thread's next such call. */
STOKER_API const char* stoker_receive_trickle(void);

/* Asks the client to upload a finished output now. */
STOKER_API stoker_status stoker_upload(const char* name);

/* STOKER_PENDING, then STOKER_OK or an error. */
STOKER_API stoker_status stoker_upload_status(const char* name);

/* ---- A thread for each card ---- */

typedef struct stoker_pool stoker_pool;

/* Work for the thread of card `device`. It returns when the card has done it. To fail, it returns the status
 * of a failed call or of stoker_set_error(). */
typedef stoker_status (*stoker_device_fn)(void* user, size_t device);
typedef stoker_status (*stoker_tile_fn)(void* user, size_t device, uint64_t begin, uint64_t end);

/* Starts one thread for each card, or one if the task has no card, each pinned near its card. */
STOKER_API stoker_status stoker_pool_create(stoker_pool** pool);
STOKER_API void stoker_pool_destroy(stoker_pool* pool);
STOKER_API size_t stoker_pool_size(const stoker_pool* pool);

/* Runs `work` once on every thread, and waits. A critical section. */
STOKER_API stoker_status stoker_pool_each(stoker_pool* pool, stoker_device_fn work, void* user);

/* Covers [begin, end) with tiles, which each thread draws in proportion to its measured speed, and waits. A
 * tile is a multiple of `grain`, but for the last. After a failure no more are drawn. A critical section. */
STOKER_API stoker_status stoker_pool_run(stoker_pool* pool, uint64_t begin, uint64_t end, uint64_t grain,
                                         stoker_tile_fn work, void* user);

#ifdef __cplusplus
}
#endif

#endif
