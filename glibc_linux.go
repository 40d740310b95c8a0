package main

/*
#include <malloc.h>

// glibc reserves 64 MB of address space for each thread, which leaves Go none under ulimit -v. Go hardly uses malloc,
// so the threads can share one arena. This must run before Go starts them.
#ifdef M_ARENA_MAX
__attribute__((constructor)) static void shareOneArena(void) { mallopt(M_ARENA_MAX, 1); }
#endif
*/
import "C"
