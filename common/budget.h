/* The process-wide count of buffered bytes: requests, replies and read-ahead. Buffers and arenas
 * charge it by themselves; whoever is about to hold much more asks first. Any thread may call. */
#pragma once

#include <glib.h>

/* Work below this size goes on when the budget is spent, so that large calls cannot lock out
 * small ones. */
#define HBR_BUDGET_EXEMPT_BYTES ((gsize)64 * 1024)

/* Call before any thread starts. The default is no limit. */
void hbr_budget_set_limit (gsize bytes);

void hbr_budget_charge (gsize bytes);
void hbr_budget_refund (gsize bytes);
gsize hbr_budget_get_used (void);
gboolean hbr_budget_is_spent (void);

/* Whether it is spent, or anyone has found it so in the last second: a call that backs off for want
 * of room gives its bytes back meanwhile. */
gboolean hbr_budget_is_wanted (void);

/* Whether a call with so many bytes of cells, and their copies, could spend it all by itself. */
gboolean hbr_budget_is_too_small_for (gsize bytes);

/* Whether so much is in use that work which nobody waits for should pause. */
gboolean hbr_budget_is_tight (void);
