/* Eight threads use one library at once, and each must get what one thread got alone. */
#define _POSIX_C_SOURCE 200809L
#include "crowd.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 8, ROUNDS = 4, COUNT = 60000, STRANDS = 2048 };
static float x[COUNT], energies[THREADS], positions[2 * STRANDS];
static pthread_barrier_t all_have_failed;

static void require(bool condition, const char *what) {
  if (!condition) {
    printf("wrong: %s (%s)\n", what, crowd_error());
    exit(1);
  }
}

static void simulate(float *result) {
  const float *pos;
  crowd_program *crowd = crowd_create();
  while (!crowd_is_done(crowd))
    require(crowd_step(crowd, 1) == 0 && crowd_get_output_pos(crowd, &pos, NULL) == 0, "a step");
  memcpy(result, pos, sizeof positions);
  crowd_destroy(crowd);
}

static void *work(void *argument) {
  int number = (int)((float *)argument - energies);
  float own[2 * STRANDS];
  char message[32];
  for (int round = 0; round < ROUNDS; ++round)
    require(energy(x, COUNT, number) == energies[number], "the energy");
  simulate(own);
  require(memcmp(own, positions, sizeof own) == 0, "the positions");

  energy(x, COUNT, -1 - number);
  pthread_barrier_wait(&all_have_failed);
  snprintf(message, sizeof message, "bad tag %d", -1 - number);
  require(strstr(crowd_error(), message) != NULL, "the message");
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < COUNT; ++i)
    x[i] = (float)i / COUNT;
  for (int number = 0; number < THREADS; ++number)
    energies[number] = energy(x, COUNT, number);
  simulate(positions);
  require(energies[1] > 0.354 * COUNT && energies[1] < 0.355 * COUNT, "the integral");
  require(positions[0] < 0, "the corner's push");

  pthread_barrier_init(&all_have_failed, NULL, THREADS);
  for (int allowed = 1; allowed <= 4; allowed += 3) {
    crowd_set_threads(allowed);
    for (int number = 0; number < THREADS; ++number)
      pthread_create(&threads[number], NULL, work, &energies[number]);
    for (int number = 0; number < THREADS; ++number)
      pthread_join(threads[number], NULL);
  }
  puts("all agree");
  return 0;
}
