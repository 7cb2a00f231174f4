/* An app in C whose arguments are its script. It says each step's name when that step is done. */
#include <stdio.h>
#include <stdlib.h>
#include <stoker.h>
#include <string.h>
#include <unistd.h>

static int appears(const char* file) {
  usleep(1000);
  return access(file, F_OK) == 0;
}

/* Counts rounds until the file `done` appears. The count is its checkpoint, if it keeps one. */
static void work(int keeps_checkpoint) {
  long rounds = 0;
  const void* saved = NULL;
  size_t size = 0;
  stoker_check(stoker_load_checkpoint(&saved, &size));
  if (size == sizeof rounds) memcpy(&rounds, saved, sizeof rounds);
  printf("from %ld\n", rounds);
  while (!appears("done")) {
    printf("round %ld\n", ++rounds);
    if (stoker_safe_point(0.25) && keeps_checkpoint)
      stoker_check(stoker_save_checkpoint(&rounds, sizeof rounds));
  }
}

static void critical(void) {
  stoker_begin_critical();
  stoker_begin_critical();
  stoker_end_critical();
  puts("inside");
  while (!appears("leave")) stoker_check(stoker_save_checkpoint(NULL, 0));
  puts("leaving");
  stoker_end_critical();
}

static void show_devices(void) {
  for (size_t i = 0; i < stoker_device_count(); ++i) {
    const stoker_device* card = stoker_device_at(i);
    printf("[%d %s|%s|%s|%zu cpus]", card->number, card->vendor, card->name, card->rdma_adapter,
           card->cpu_count);
  }
  putchar('\n');
}

static void upload(const char* name) {
  stoker_check(stoker_upload(name));
  while (stoker_upload_status(name) == STOKER_PENDING) usleep(1000);
  stoker_check(stoker_upload_status(name));
}

static const char* or_none(const char* text) { return text != NULL ? text : "(none)"; }

static void perform(const char* step, const char* value) {
  if (!strcmp(step, "acquire")) stoker_check(stoker_acquire());
  if (!strcmp(step, "release")) stoker_release();
  if (!strcmp(step, "work")) work(1);
  if (!strcmp(step, "forgetful")) work(0);
  if (!strcmp(step, "critical")) critical();
  if (!strcmp(step, "devices")) show_devices();
  if (!strcmp(step, "resolve")) puts(or_none(stoker_resolve(value)));
  if (!strcmp(step, "info")) puts(or_none(stoker_task_info(value)));
  if (!strcmp(step, "trickle")) stoker_check(stoker_send_trickle("news", value));
  if (!strcmp(step, "receive")) puts(or_none(stoker_receive_trickle()));
  if (!strcmp(step, "upload")) upload(value);
  if (!strcmp(step, "later")) stoker_temporary_exit(90, value);
  if (!strcmp(step, "finish")) stoker_finish(atoi(value));
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  stoker_check(stoker_start(&argc, argv));
  for (int i = 1; i < argc; ++i) {
    char* equals = strchr(argv[i], '=');
    if (equals != NULL) *equals = '\0';
    perform(argv[i], equals != NULL ? equals + 1 : "");
    fprintf(stderr, "did %s\n", argv[i]);
  }
  stoker_finish(0);
}
