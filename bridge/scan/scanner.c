#include "bridge/scan/scanner.h"

#include "bridge/client.h"
#include "bridge/retry.h"
#include "bridge/scan/walk.h"
#include "common/budget.h"

/* No more is asked for while this much is waiting. */
#define READ_AHEAD_BYTES ((gsize)2 * 1024 * 1024)

struct HbrScanner
{
  HbrClient *client;
  HbrWalk *walk;
  guint caching;
  gboolean once;

  /* Reading ahead starts at the second fetch and never exceeds what the caller has already taken,
   * so a scanner that is abandoned early costs next to nothing. */
  guint n_fetches;
  guint64 n_delivered;
  gboolean read_ahead_failed;

  guint page_size;
  HbrPageFunc callback; /* NULL unless a fetch is in progress */
  gpointer data;
  HbrRetry wait_for_room;
  HbrTask task;
};

static void serve (gpointer data);

static guint
get_read_ahead (const HbrScanner *scanner)
{
  if (scanner->n_fetches < 2)
    return 0;
  return (guint)MAX (MIN (scanner->n_delivered, scanner->caching), scanner->page_size);
}

/* The scanner may be gone afterwards. */
static void
end_fetch (HbrScanner *scanner, guint count, const GError *cause)
{
  HbrPageFunc callback = scanner->callback;
  gboolean once = scanner->once;
  g_autoptr (GError) error = cause != NULL ? g_error_copy (cause) : NULL;

  if (error != NULL)
    hbr_walk_add_context (scanner->walk, error);
  scanner->callback = NULL;
  scanner->n_delivered += count;
  scanner->read_ahead_failed = error != NULL;
  hbr_task_defer (&scanner->task, scanner->client->loop, serve, scanner);
  callback (hbr_rows_take (hbr_walk_get_rows (scanner->walk), count), count, error, scanner->data);
  if (once)
    hbr_scanner_free (scanner);
}

/* Returns: whether it began a step. */
static gboolean
read_ahead (HbrScanner *scanner)
{
  const HbrRows *rows = hbr_walk_get_rows (scanner->walk);
  guint wanted = get_read_ahead (scanner);

  if (hbr_walk_is_finished (scanner->walk) || hbr_walk_is_stepping (scanner->walk)
      || scanner->read_ahead_failed || wanted == 0 || hbr_budget_is_tight ())
    return FALSE;

  /* A page that is about to be taken does not count. */
  guint n_ready = hbr_rows_count_ready (rows);
  guint n_spare = n_ready - (scanner->callback != NULL ? scanner->page_size : 0);
  if (n_spare > wanted
      || hbr_rows_count_bytes (rows) / MAX (n_ready, 1) * n_spare >= READ_AHEAD_BYTES)
    return FALSE;
  hbr_walk_step (scanner->walk, wanted);
  return TRUE;
}

static void
wait_for_room (HbrScanner *scanner, const GError *error)
{
  if (hbr_retry_schedule (&scanner->wait_for_room, error, &scanner->task, serve, scanner))
    return;

  g_autoptr (GError) failure = hbr_retry_explain (&scanner->wait_for_room, error);

  /* Or a scanner that is now abandoned would hold all that until it lapses. */
  hbr_walk_back_up (scanner->walk);
  end_fetch (scanner, 0, failure);
}

/* Runs whenever a fetch begins or ends, and after each step. */
static void
serve (gpointer data)
{
  HbrScanner *scanner = data;
  HbrRows *rows = hbr_walk_get_rows (scanner->walk);
  guint n_ready = hbr_rows_count_ready (rows);
  g_autoptr (GError) error = NULL;

  hbr_rows_shrink (rows);
  if (scanner->callback == NULL)
    read_ahead (scanner);
  else if (n_ready >= scanner->page_size || hbr_walk_is_finished (scanner->walk))
    {
      /* The request for more leaves first, so that HBase works while we write this page. */
      if (read_ahead (scanner))
        hbr_task_defer (&scanner->task, scanner->client->loop, serve, scanner);
      else
        end_fetch (scanner, MIN (n_ready, scanner->page_size), NULL);
    }
  else if (!hbr_client_check_room (scanner->client, hbr_rows_count_bytes (rows), &error))
    wait_for_room (scanner, error);
  else if (!hbr_walk_is_stepping (scanner->walk))
    hbr_walk_step (scanner->walk, MAX (scanner->page_size - n_ready, get_read_ahead (scanner)));
}

static void
on_step (const GError *error, gpointer data)
{
  HbrScanner *scanner = data;

  /* An error that nobody waits for is met again, after the rows before it have been delivered. */
  scanner->read_ahead_failed = error != NULL;
  if (error != NULL && scanner->callback != NULL && !hbr_task_is_pending (&scanner->task))
    end_fetch (scanner, 0, error);
  else
    hbr_task_defer (&scanner->task, scanner->client->loop, serve, scanner);
}

HbrScanner *
hbr_scanner_new (HbrClient *client, const char *user, HbrSlice table, const HbrScan *scan,
                 GError **error)
{
  g_autofree HbrScanner *scanner = g_new (HbrScanner, 1);

  *scanner = (HbrScanner){
    .client = client,
    .walk = hbr_walk_new (client, user, table, scan, on_step, scanner, error),
    .caching = scan->caching > 0 ? (guint)scan->caching : G_MAXINT32,
  };
  return scanner->walk != NULL ? g_steal_pointer (&scanner) : NULL;
}

void
hbr_scanner_free (HbrScanner *scanner)
{
  hbr_task_cancel (&scanner->task);
  hbr_walk_free (scanner->walk);
  g_free (scanner);
}

void
hbr_scanner_fetch (HbrScanner *scanner, gint32 count, HbrPageFunc callback, gpointer data)
{
  scanner->page_size = (guint)MAX (count, 0);
  scanner->callback = callback;
  scanner->data = data;
  scanner->n_fetches++;
  hbr_retry_init (&scanner->wait_for_room, scanner->client);
  hbr_walk_extend_deadline (scanner->walk);
  hbr_task_defer (&scanner->task, scanner->client->loop, serve, scanner);
}

void
hbr_scanner_fetch_once (HbrScanner *scanner, gint32 count, HbrPageFunc callback, gpointer data)
{
  /* Told the limit, the server closes its scanner without being asked. */
  if (count > 0)
    hbr_walk_limit (scanner->walk, (guint)count);
  scanner->once = TRUE;
  hbr_scanner_fetch (scanner, count, callback, data);
}
