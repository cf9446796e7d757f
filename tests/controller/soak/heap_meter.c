// Preloaded into slurmctld, this counts the heap that libjobweir.so holds, in the file $HEAP_METER_COUNTER.
//
// A block that the library asked for ends in a mark, so it is recognised whoever frees it.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

#define MARK(block) ((uintptr_t)(block) ^ 0x6a6f627765697221u)
#define ROOM_FOR_MARK room_for_mark(__builtin_return_address(0))

static int64_t *held;

__attribute__((constructor)) static void map_counter(void)
{
    const char *path = getenv("HEAP_METER_COUNTER");
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0)
        return;
    void *counter = mmap(NULL, sizeof *held, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    held = counter == MAP_FAILED ? NULL : counter;
    close(file);
}

// Zero unless the caller is the library.
static size_t room_for_mark(void *caller)
{
    struct dl_find_object found;
    int is_ours = held && _dl_find_object(caller, &found) == 0 &&
                  strstr(found.dlfo_link_map->l_name, "/libjobweir.so");
    return is_ours ? sizeof(uintptr_t) : 0;
}

static uintptr_t *last_word(void *block)
{
    return (uintptr_t *)((char *)block + malloc_usable_size(block)) - 1;
}

static void *mark(void *block, size_t room)
{
    if (block && room) {
        *last_word(block) = MARK(block);
        __atomic_add_fetch(held, malloc_usable_size(block), __ATOMIC_RELAXED);
    }
    return block;
}

static void unmark(void *block)
{
    if (block && held && *last_word(block) == MARK(block)) {
        *last_word(block) = 0;
        __atomic_sub_fetch(held, malloc_usable_size(block), __ATOMIC_RELAXED);
    }
}

void *malloc(size_t size)
{
    size_t room = ROOM_FOR_MARK;
    return mark(__libc_malloc(size + room), room);
}

void *calloc(size_t count, size_t size)
{
    size_t room = ROOM_FOR_MARK;
    return room ? mark(__libc_calloc(1, count * size + room), room) : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    size_t room = ROOM_FOR_MARK;
    unmark(block);
    return mark(__libc_realloc(block, size + room), room);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    size_t room = ROOM_FOR_MARK;
    *block = mark(__libc_memalign(alignment, size + room), room);
    return *block ? 0 : ENOMEM;
}

void free(void *block)
{
    unmark(block);
    __libc_free(block);
}
