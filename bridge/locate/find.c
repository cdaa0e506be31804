/* A region lookup as a call of its own, with retries. */
#include "bridge/client.h"
#include "bridge/locate/locator.h"
#include "bridge/retry.h"
#include "bridge/rpc/exception.h"

typedef struct
{
  HbrBuffer table;
  HbrBuffer row;
  gboolean reload;
  HbrRetry retry;
  HbrTask task;
  HbrRegionFunc callback;
  gpointer data;
} Search;

static void attempt (gpointer data);

static void
on_located (HbrRegion *region, const GError *error, gpointer data)
{
  Search *search = data;
  g_autoptr (GError) failure = NULL;

  if (error != NULL)
    {
      if (hbr_retry_schedule (&search->retry, error, &search->task, attempt, search))
        return;
      failure = hbr_retry_explain (&search->retry, error);
      hbr_error_add_context (failure, hbr_buffer_view (&search->table),
                             hbr_buffer_view (&search->row));
    }
  search->callback (region, failure, search->data);
  hbr_buffer_clear (&search->table);
  hbr_buffer_clear (&search->row);
  g_free (search);
}

static void
attempt (gpointer data)
{
  Search *search = data;
  HbrClient *client = search->retry.client;
  HbrSlice table = hbr_buffer_view (&search->table);
  HbrPlace place = { .row = hbr_buffer_view (&search->row) };
  g_autoptr (HbrRegion) region = search->reload ? NULL : hbr_locator_peek (client, table, place);

  /* A hint lacks the server's start code. */
  if (region != NULL && !region->hinted)
    on_located (region, NULL, search);
  else
    hbr_locator_look_up (client, table, place, search->retry.deadline_us, on_located, search);
}

void
hbr_client_find_region (HbrClient *client, HbrSlice table, HbrSlice row, gboolean reload,
                        HbrRegionFunc callback, gpointer data)
{
  Search *search = g_new (Search, 1);

  *search = (Search){ .reload = reload, .callback = callback, .data = data };
  hbr_buffer_assign (&search->table, table);
  hbr_buffer_assign (&search->row, row);
  hbr_retry_init (&search->retry, client);
  hbr_task_defer (&search->task, client->loop, attempt, search);
}
