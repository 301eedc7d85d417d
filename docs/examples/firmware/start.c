/* What a Cortex-M4 needs before main: a stack, and its floating-point unit. */
#include <stdint.h>

void _start(void); /* NOLINT(bugprone-reserved-identifier): the C library's entry point */

static void reset(void) {
  *(volatile uint32_t *)0xE000ED88 |= 0xFU << 20;
  __asm__ volatile("dsb; isb");
  _start();
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t stack;
  void (*reset)(void);
} vectors = {0x20010000, reset};
