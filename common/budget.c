#include "common/budget.h"

#include <stdatomic.h>

static gsize limit = G_MAXSIZE;
static atomic_size_t used;

void
hbr_budget_set_limit (gsize bytes)
{
  limit = bytes;
}

void
hbr_budget_charge (gsize bytes)
{
  atomic_fetch_add_explicit (&used, bytes, memory_order_relaxed);
}

void
hbr_budget_refund (gsize bytes)
{
  atomic_fetch_sub_explicit (&used, bytes, memory_order_relaxed);
}

gsize
hbr_budget_get_used (void)
{
  return atomic_load_explicit (&used, memory_order_relaxed);
}

gboolean
hbr_budget_is_spent (void)
{
  return hbr_budget_get_used () > limit;
}

gboolean
hbr_budget_is_too_small_for (gsize bytes)
{
  return bytes > limit / 3;
}

gboolean
hbr_budget_is_tight (void)
{
  return hbr_budget_get_used () > limit / 2;
}
