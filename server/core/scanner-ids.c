#include "server/core/scanner-ids.h"

#include "common/report/limits.h"
#include "common/report/metrics.h"

HBR_DEFINE_METRIC (scanners_metric, "hbridge_scanners", "Open scanner ids.");

struct HbrScanners
{
  GMutex lock;
  GHashTable *by_id;
  GHashTable *clients; /* by name */
};

/* It exists only while it has scanners. */
typedef struct HbrScannerClient
{
  guint n_scanners;
  GQueue idle; /* longest first */
  char name[];
} Client;

HbrScanners *
hbr_scanners_new (void)
{
  HbrScanners *scanners = g_new (HbrScanners, 1);

  g_mutex_init (&scanners->lock);
  scanners->by_id = g_hash_table_new (g_int_hash, g_int_equal);
  scanners->clients = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  return scanners;
}

void
hbr_scanners_free (HbrScanners *scanners)
{
  g_hash_table_unref (scanners->by_id);
  g_hash_table_unref (scanners->clients);
  g_mutex_clear (&scanners->lock);
  g_free (scanners);
}

static void
set_idle (HbrScannerId *entry, gboolean is_idle)
{
  if (entry->idle.data != NULL)
    g_queue_unlink (&entry->client->idle, &entry->idle);
  entry->idle.data = is_idle ? entry : NULL;
  if (is_idle)
    g_queue_push_tail_link (&entry->client->idle, &entry->idle);
}

static void
remove_id (HbrScanners *scanners, HbrScannerId *entry)
{
  Client *client = entry->client;

  set_idle (entry, FALSE);
  entry->client = NULL;
  if (--client->n_scanners == 0)
    g_hash_table_remove (scanners->clients, client->name);
  g_hash_table_remove (scanners->by_id, entry);
  hbr_series_add (scanners_metric.series, -1);
}

static gboolean
evict (HbrScanners *scanners, HbrFunc on_evicted)
{
  Client *most = NULL;
  GHashTableIter iterator;
  gpointer client;

  g_hash_table_iter_init (&iterator, scanners->clients);
  while (g_hash_table_iter_next (&iterator, NULL, &client))
    if (((Client *)client)->idle.length > (most != NULL ? most->idle.length : 0))
      most = client;
  if (most == NULL)
    return FALSE;

  HbrScannerId *victim = most->idle.head->data;
  hbr_limit_reached ("max-scanners", most->name, "it has the most, and loses its longest-idle one");
  remove_id (scanners, victim);
  hbr_loop_post (victim->owner->loop, on_evicted, victim);
  return TRUE;
}

static Client *
get_client (HbrScanners *scanners, const char *name)
{
  Client *client = g_hash_table_lookup (scanners->clients, name);

  if (client == NULL)
    {
      client = g_malloc0 (sizeof *client + strlen (name) + 1);
      g_stpcpy (client->name, name);
      g_hash_table_insert (scanners->clients, client->name, client);
    }
  return client;
}

gboolean
hbr_scanner_ids_add (HbrScannerId *entry, const HbrCall *call, HbrFunc on_evicted, GError **error)
{
  HbrScanners *scanners = call->worker->scanners;
  gint64 max_scanners = call->worker->settings->max_scanners;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&scanners->lock);

  if (g_hash_table_size (scanners->by_id) >= max_scanners && !evict (scanners, on_evicted))
    {
      hbr_error_set (error, HBR_ERROR_UNAVAILABLE, "IOException",
                     "%" G_GINT64_FORMAT " scanners are in use already (--max-scanners)",
                     max_scanners);
      return hbr_error_blame_limit (error, "max-scanners");
    }
  *entry = (HbrScannerId){ .owner = call->worker,
                           .user = call->caller.user,
                           .table = entry->table,
                           .client = get_client (scanners, hbr_caller_get_name (&call->caller)) };

  /* Ids are random, so that behind a balancer one gateway's id finds nothing in another. */
  do
    entry->id = g_random_int_range (1, G_MAXINT32);
  while (g_hash_table_contains (scanners->by_id, entry));
  g_hash_table_add (scanners->by_id, entry);
  entry->client->n_scanners++;
  set_idle (entry, TRUE);
  hbr_series_add (scanners_metric.series, 1);
  return TRUE;
}

HbrWorker *
hbr_scanner_ids_find (HbrWorker *here, gint32 id, HbrCall *call, HbrScannerId **entry)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&here->scanners->lock);
  HbrScannerId *found = g_hash_table_lookup (here->scanners->by_id, &id);

  if (found == NULL || found->user != call->caller.user)
    return NULL;
  if (here == call->worker)
    call->table = hbr_arena_copy (&call->arena, found->table);
  if (found->owner == here)
    set_idle (*entry = found, FALSE);
  return found->owner;
}

void
hbr_scanner_ids_rest (HbrScannerId *entry)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&entry->owner->scanners->lock);

  set_idle (entry, TRUE);
}

gboolean
hbr_scanner_ids_remove (HbrScannerId *entry)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&entry->owner->scanners->lock);

  if (entry->client == NULL)
    return FALSE;
  remove_id (entry->owner->scanners, entry);
  return TRUE;
}

void
hbr_scanner_ids_foreach (HbrWorker *worker, HbrScannerIdFunc func, gpointer data)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&worker->scanners->lock);
  GHashTableIter iterator;
  gpointer entry;

  g_hash_table_iter_init (&iterator, worker->scanners->by_id);
  while (g_hash_table_iter_next (&iterator, &entry, NULL))
    if (((HbrScannerId *)entry)->owner == worker)
      func (entry, ((HbrScannerId *)entry)->client->name, data);
}
