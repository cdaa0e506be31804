#include "server/core/recent-calls.h"

#include "common/report/log.h"
#include "server/core/call-record.h"

#define KEPT_CALLS 25

/* Of HbrCallRecord, newest first. */
static GQueue slow_calls;
static GQueue failed_calls;
static GMutex lock;

static void
keep (GQueue *records, HbrCallRecord *record)
{
  g_queue_push_head (records, record);
  if (records->length > KEPT_CALLS)
    hbr_call_record_free (g_queue_pop_tail (records));
}

static void
log_slow_call (const HbrCallRecord *call)
{
  static HbrLogLimit limit;
  g_autoptr (GString) details = g_string_new (NULL);

  if (*call->row != '\0')
    g_string_printf (details, " (table '%s', row '%s')", call->table, call->row);
  else if (*call->table != '\0')
    g_string_printf (details, " (table '%s')", call->table);
  if (call->user != NULL)
    g_string_append_printf (details, " for %s at %s", call->user, call->address);
  else
    g_string_append_printf (details, " for %s", call->address);
  hbr_log_limited (&limit, HBR_LOG_INFO, "slow call: %s %s %" G_GINT64_FORMAT " ms%s", call->method,
                   call->error_kind != NULL ? "failed after" : "took", call->duration_us / HBR_MS,
                   details->str);
}

void
hbr_recent_calls_add_slow (const HbrCall *call)
{
  HbrCallRecord *record = hbr_call_record_new (call, NULL);

  log_slow_call (record);
  g_mutex_lock (&lock);
  keep (&slow_calls, record);
  g_mutex_unlock (&lock);
}

static gboolean
failed_alike (const HbrCallRecord *a, const HbrCallRecord *b, gboolean has_real_table)
{
  return a->user == b->user && g_str_equal (a->address, b->address) && g_str_equal (a->api, b->api)
         && g_str_equal (a->method, b->method) && g_str_equal (a->error_kind, b->error_kind)
         && g_str_equal (a->error_class, b->error_class)
         && (!has_real_table || g_str_equal (a->table, b->table));
}

void
hbr_recent_calls_add_failed (const HbrCall *call, const GError *error)
{
  HbrCallRecord *record = hbr_call_record_new (call, error);
  /* Otherwise a client that invents names would fill the list. */
  gboolean has_real_table = !g_error_matches (error, HBR_ERROR, HBR_ERROR_TABLE_NOT_FOUND)
                            && !hbr_error_is_bad_input (error);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  for (GList *link = failed_calls.head; link != NULL; link = link->next)
    {
      HbrCallRecord *earlier = link->data;

      if (failed_alike (earlier, record, has_real_table))
        {
          record->n_times += earlier->n_times;
          hbr_call_record_free (earlier);
          g_queue_delete_link (&failed_calls, link);
          break;
        }
    }
  keep (&failed_calls, record);
}

void
hbr_recent_calls_write (GString *out, gboolean with_names)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  hbr_call_records_write (g_string_append (out, ",\n\"slowCalls\":"), &slow_calls, with_names);
  hbr_call_records_write (g_string_append (out, ",\n\"errors\":"), &failed_calls, with_names);
}
