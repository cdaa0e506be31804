#include "common/arena.h"

#include "common/budget.h"

/* The first block fits a typical single call and malloc's fastest size class. */
#define MIN_BLOCK_BYTES ((gsize)1000)
#define MAX_BLOCK_BYTES ((gsize)256 * 1024)

struct HbrArenaBlock
{
  HbrArenaBlock *next;
  guint64 memory[];
};

void
hbr_arena_clear (HbrArena *arena)
{
  if (arena->blocks == NULL)
    return;
  hbr_budget_refund (arena->total_bytes);
  while (arena->blocks != NULL)
    {
      HbrArenaBlock *block = arena->blocks;

      arena->blocks = block->next;
      g_free (block);
    }
  *arena = (HbrArena){ 0 };
}

void
hbr_arena_add_block (HbrArena *arena, gsize size)
{
  gsize usual = CLAMP (arena->total_bytes * 2, MIN_BLOCK_BYTES, MAX_BLOCK_BYTES);
  gsize room = MAX (size, usual);
  HbrArenaBlock *block = g_malloc (sizeof *block + room);

  hbr_budget_charge (room);
  block->next = arena->blocks;
  arena->blocks = block;
  arena->next = (guint8 *)block->memory;
  arena->room = room;
  arena->total_bytes += room;
}

HbrSlice
hbr_arena_copy (HbrArena *arena, HbrSlice bytes)
{
  guint8 *copy = hbr_arena_alloc (arena, bytes.length);

  hbr_store_slice (copy, bytes);
  return hbr_slice (copy, bytes.length);
}

char *
hbr_arena_copy_text (HbrArena *arena, HbrSlice text)
{
  guint8 *copy = hbr_arena_alloc (arena, text.length + 1);

  *hbr_store_slice (copy, text) = '\0';
  return (char *)copy;
}
