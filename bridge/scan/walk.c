#include "bridge/scan/walk.h"

#include "bridge/client.h"
#include "bridge/locate/locator.h"
#include "bridge/locate/replica.h"
#include "bridge/model/encode.h"
#include "bridge/model/table.h"
#include "bridge/retry.h"
#include "bridge/rpc/exception.h"
#include "bridge/rpc/link.h"

#define MAX_REPLY_BYTES ((guint64)2 * 1024 * 1024)
#define DEFAULT_LEASE_MS 60000

struct HbrWalk
{
  HbrClient *client;
  const char *user;
  HbrArena arena;
  HbrSlice table;
  Pb__Scan *scan;
  gint32 replica;
  guint64 limit; /* of whole rows */
  HbrRows rows;

  /* Where a new server-side scanner would start. */
  HbrBuffer start_row;
  gboolean include_start_row;
  guint64 rows_before_region;
  gboolean finished;

  /* The server-side scanner. */
  HbrRegion *region; /* the primary; NULL unless one is open or opening */
  HbrRegion *target;
  gboolean is_open;
  gboolean for_one_row; /* opened only to finish a streamed row */
  guint64 scanner_id;
  guint64 next_sequence;
  guint64 read_point;
  gint64 lease_us;

  guint n_wanted; /* 0 unless a step is in progress */
  gboolean awaits_callback;
  gboolean abandoned;
  HbrRetry retry;
  HbrTask task; /* the next attempt, or between steps the lease's renewal */
  HbrStepFunc on_step;
  gpointer data;
};

static void attempt (gpointer data);

static void
call_scanner (HbrWalk *walk, const Pb__ScanRequest *request, gint64 timeout_us,
              HbrReplyFunc callback)
{
  HbrRpc rpc = {
    .to = { walk->target->server, walk->user, HBR_SERVICE_CLIENT },
    .frame = { .method = "Scan", .message = request, .timeout_us = timeout_us },
    .response_type = &pb__scan_response__descriptor,
    .region = walk->target,
  };

  walk->awaits_callback = callback != NULL;
  hbr_link_call (walk->client, &rpc, callback, walk);
}

/* Forgets the server-side scanner, closing it unless the server has. */
static void
leave_region (HbrWalk *walk)
{
  if (walk->target != NULL && walk->is_open && !walk->client->closed)
    {
      Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;

      HBR_PROTO_SET (&request, scanner_id, walk->scanner_id);
      HBR_PROTO_SET (&request, close_scanner, TRUE);
      HBR_PROTO_SET (&request, number_of_rows, 0);
      call_scanner (walk, &request, walk->client->options->rpc_timeout_ms * HBR_MS, NULL);
    }
  walk->is_open = FALSE;
  walk->target = NULL;
  g_clear_pointer (&walk->region, hbr_region_unref);
  hbr_rows_rewind (&walk->rows);
}

void
hbr_walk_free (HbrWalk *walk)
{
  walk->abandoned = TRUE;
  if (walk->awaits_callback)
    return;
  hbr_task_cancel (&walk->task);
  leave_region (walk);
  hbr_rows_clear (&walk->rows);
  hbr_buffer_clear (&walk->start_row);
  hbr_arena_clear (&walk->arena);
  g_free (walk);
}

/* Every callback starts with this. Returns: FALSE if the walk was abandoned, and is now freed. */
static gboolean
resume (HbrWalk *walk)
{
  walk->awaits_callback = FALSE;
  if (!walk->abandoned)
    return TRUE;
  hbr_walk_free (walk);
  return FALSE;
}

static void on_lease_due (gpointer data);

static void
keep_lease (HbrWalk *walk)
{
  if (walk->is_open && !walk->client->closed)
    hbr_task_schedule (&walk->task, walk->client->loop,
                       g_get_monotonic_time () + walk->lease_us / 3, on_lease_due, walk);
}

static void
on_lease_renewed (const HbrReply *reply, const GError *error, gpointer data)
{
  HbrWalk *walk = data;

  if (!resume (walk))
    return;
  if (error != NULL)
    leave_region (walk);
  if (walk->n_wanted > 0)
    attempt (walk);
  else
    keep_lease (walk);
}

/* A scanner that stays open keeps its view of the region, and its filter's state. */
static void
on_lease_due (gpointer data)
{
  HbrWalk *walk = data;
  Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;

  HBR_PROTO_SET (&request, scanner_id, walk->scanner_id);
  HBR_PROTO_SET (&request, next_call_seq, walk->next_sequence++);
  HBR_PROTO_SET (&request, renew, TRUE);
  HBR_PROTO_SET (&request, number_of_rows, 0);
  call_scanner (walk, &request, walk->client->options->rpc_timeout_ms * HBR_MS, on_lease_renewed);
}

static void
end_step (HbrWalk *walk, const GError *error)
{
  walk->n_wanted = 0;
  keep_lease (walk);
  walk->on_step (error, walk->data);
}

/* Lookups that time out waiting for hbase:meta say why. */
static void
note_meta_trouble (HbrWalk *walk, const GError *error)
{
  if (!hbr_slice_equal (walk->table, HBR_META_TABLE))
    return;
  g_clear_error (&walk->client->meta_trouble);
  walk->client->meta_trouble = error != NULL ? g_error_copy (error) : NULL;
}

static void
fail_attempt (HbrWalk *walk, const GError *error)
{
  /* A server that was too busy to run the call still has the scanner as it was. */
  if (walk->is_open && error->code == HBR_ERROR_BUSY)
    walk->next_sequence--;
  else
    {
      if (walk->target != NULL)
        hbr_replica_note_error (walk->client, walk->region, walk->target, error);
      leave_region (walk);
    }
  note_meta_trouble (walk, error);
  if (!hbr_retry_schedule (&walk->retry, error, &walk->task, attempt, walk))
    {
      g_autoptr (GError) failure = hbr_retry_explain (&walk->retry, error);

      end_step (walk, failure);
    }
}

static void
move_start (HbrWalk *walk, HbrSlice row, gboolean included)
{
  hbr_buffer_assign (&walk->start_row, row);
  walk->include_start_row = included;
}

static void
enter_next_region (HbrWalk *walk)
{
  gboolean reversed = walk->scan->reversed;
  HbrSlice border = reversed ? walk->region->start_key : walk->region->end_key;
  HbrSlice stop_row = hbr_proto_slice (walk->scan->stop_row);
  int order = hbr_slice_compare (border, stop_row);

  walk->finished
      = border.length == 0 || (stop_row.length > 0 && (reversed ? order <= 0 : order >= 0));
  walk->rows_before_region = walk->rows.n_finished_rows;
  move_start (walk, border, !reversed);
}

/* The server has closed the scanner, and the reply's two flags tell why. */
static void
choose_next_start (HbrWalk *walk, const Pb__ScanResponse *response)
{
  gboolean filter_is_done = !response->more_results && !response->more_results_in_region;

  if (walk->for_one_row || response->more_results_in_region)
    return;

  /* A filter can end the scan only in an empty reply, and otherwise starts afresh in the next
   * region. Had Java read this region's rows, they would have come in the same reply, so we go on
   * too: how rows fall into replies must not change the result. */
  if (filter_is_done && walk->rows.n_finished_rows == walk->rows_before_region)
    walk->finished = TRUE;
  else
    enter_next_region (walk);
}

static gboolean
accept_reply (HbrWalk *walk, const HbrReply *reply, GError **error)
{
  const Pb__ScanResponse *response = reply->message;
  guint64 n_rows_before = walk->rows.n_finished_rows;

  if (!response->has_more_results || !response->has_more_results_in_region)
    {
      g_set_error (error, HBR_ERROR, HBR_ERROR_SCANNER_RESET,
                   "UnknownScannerException: %s has closed the scanner", walk->target->server);
      return FALSE;
    }

  gboolean is_sound = hbr_rows_add_reply (&walk->rows, response, reply->cells, error)
                      && (walk->is_open || hbr_rows_end_row (&walk->rows, error));
  if (walk->rows.n_finished_rows > n_rows_before)
    move_start (walk, hbr_buffer_view (&walk->rows.last_finished_row), FALSE);
  if (!is_sound)
    return FALSE;

  if (!walk->is_open)
    choose_next_start (walk, response);
  walk->finished |= walk->rows.n_finished_rows >= walk->limit;
  if (!walk->is_open || walk->finished)
    leave_region (walk);
  return TRUE;
}

static void
note_scanner (HbrWalk *walk, const Pb__ScanResponse *response)
{
  if (!walk->is_open)
    {
      walk->scanner_id = response->scanner_id;
      walk->next_sequence = 0;
      walk->read_point = response->mvcc_read_point;
      walk->lease_us = (response->ttl > 0 ? response->ttl : DEFAULT_LEASE_MS) * HBR_MS;
    }
  walk->is_open = response->more_results && response->more_results_in_region;
}

static void
on_reply (const HbrReply *reply, const GError *error, gpointer data)
{
  HbrWalk *walk = data;
  g_autoptr (GError) fault = NULL;

  if (reply != NULL)
    note_scanner (walk, reply->message);
  if (!resume (walk))
    return;
  if (reply == NULL || !accept_reply (walk, reply, &fault))
    {
      fail_attempt (walk, reply == NULL ? error : fault);
      return;
    }
  note_meta_trouble (walk, NULL);
  end_step (walk, NULL);
}

static void
ask_for_rows (HbrWalk *walk, Pb__ScanRequest *request, gint64 timeout_us)
{
  HBR_PROTO_SET (request, number_of_rows, walk->n_wanted);
  HBR_PROTO_SET (request, client_handles_partials, TRUE);
  HBR_PROTO_SET (request, client_handles_heartbeats, TRUE);
  if (walk->limit != G_MAXUINT64)
    HBR_PROTO_SET (request, limit_of_rows, (guint32)(walk->limit - walk->rows.n_finished_rows));
  call_scanner (walk, request, timeout_us, on_reply);
}

static void
open_scanner (HbrWalk *walk)
{
  g_auto (HbrArena) arena = { 0 };
  Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
  Pb__Scan scan = *walk->scan;

  scan.start_row = hbr_proto_bytes (hbr_buffer_view (&walk->start_row));
  HBR_PROTO_SET (&scan, include_start_row, walk->include_start_row);

  /* The old read point keeps the rest of a streamed row consistent with its start. It is for that
   * row alone: any row overwritten and flushed since would vanish under it. */
  walk->for_one_row = hbr_rows_is_streaming (&walk->rows);
  if (walk->for_one_row)
    {
      scan.start_row = scan.stop_row = hbr_proto_bytes (hbr_buffer_view (&walk->rows.row));
      scan.include_start_row = scan.include_stop_row = TRUE;
      HBR_PROTO_SET (&scan, mvcc_read_point, walk->read_point);
    }

  request.region = hbr_region_specify (walk->target, &arena);
  request.scan = &scan;
  ask_for_rows (walk, &request,
                hbr_replica_limit_timeout (walk->region, walk->replica, walk->retry.failures,
                                           hbr_retry_get_timeout_us (&walk->retry)));
}

static void
on_located (HbrRegion *region, const GError *error, gpointer data)
{
  HbrWalk *walk = data;
  g_autoptr (GError) no_replica = NULL;

  if (!resume (walk))
    return;
  if (region != NULL)
    walk->target = hbr_replica_choose (walk->client, region, walk->replica, walk->retry.failures,
                                       &no_replica);
  if (walk->target == NULL)
    {
      fail_attempt (walk, region == NULL ? error : no_replica);
      return;
    }
  walk->region = hbr_region_ref (region);
  open_scanner (walk);
}

static HbrPlace
get_start_place (const HbrWalk *walk)
{
  if (hbr_rows_is_streaming (&walk->rows))
    return (HbrPlace){ .row = hbr_buffer_view (&walk->rows.row) };

  HbrSlice row = hbr_buffer_view (&walk->start_row);
  return (HbrPlace){ row, walk->scan->reversed && (row.length == 0 || !walk->include_start_row) };
}

static void
attempt (gpointer data)
{
  HbrWalk *walk = data;

  if (walk->is_open)
    {
      Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;

      HBR_PROTO_SET (&request, scanner_id, walk->scanner_id);
      HBR_PROTO_SET (&request, next_call_seq, walk->next_sequence++);
      ask_for_rows (walk, &request, hbr_retry_get_timeout_us (&walk->retry));
      return;
    }

  HbrPlace place = get_start_place (walk);
  g_autoptr (HbrRegion) region = hbr_locator_peek (walk->client, walk->table, place);
  if (region != NULL)
    {
      on_located (region, NULL, walk);
      return;
    }
  walk->awaits_callback = TRUE;
  hbr_locator_look_up (walk->client, walk->table, place, walk->retry.deadline_us, on_located, walk);
}

void
hbr_walk_step (HbrWalk *walk, guint n_results)
{
  walk->n_wanted = MIN (n_results, G_MAXINT32);
  hbr_retry_init (&walk->retry, walk->client);

  /* A renewal is under way, and the step follows it. */
  if (walk->awaits_callback)
    return;
  hbr_task_cancel (&walk->task);

  /* Opening can fail without any I/O, and so has to wait until we have returned. */
  if (walk->is_open)
    attempt (walk);
  else
    hbr_task_defer (&walk->task, walk->client->loop, attempt, walk);
}

HbrWalk *
hbr_walk_new (HbrClient *client, const char *user, HbrSlice table, const HbrScan *scan,
              HbrStepFunc on_step, gpointer data, GError **error)
{
  HbrWalk *walk = g_new (HbrWalk, 1);

  *walk = (HbrWalk){
    .client = client,
    .user = user,
    .replica = hbr_replica_for_query (&scan->query),
    .limit = scan->limit > 0 ? (guint64)scan->limit : G_MAXUINT64,
    .on_step = on_step,
    .data = data,
  };
  hbr_rows_init (&walk->rows, (guint)MAX (scan->batch_size, 0));
  if (!hbr_table_name_parse (table, &table, error)
      || (walk->scan = hbr_encode_scan (&walk->arena, scan, error)) == NULL)
    {
      hbr_walk_free (walk);
      return NULL;
    }
  walk->table = hbr_arena_copy (&walk->arena, table);
  HBR_PROTO_SET (walk->scan, max_result_size, MAX_REPLY_BYTES);
  move_start (walk, scan->start_row, TRUE);
  return walk;
}

HbrRows *
hbr_walk_get_rows (HbrWalk *walk)
{
  return &walk->rows;
}

gboolean
hbr_walk_is_finished (const HbrWalk *walk)
{
  return walk->finished;
}

gboolean
hbr_walk_is_stepping (const HbrWalk *walk)
{
  return walk->n_wanted > 0;
}

void
hbr_walk_limit (HbrWalk *walk, guint n_rows)
{
  walk->limit = MIN (walk->limit, n_rows);
}

void
hbr_walk_back_up (HbrWalk *walk)
{
  if (walk->awaits_callback || walk->n_wanted > 0)
    return;
  hbr_task_cancel (&walk->task);
  leave_region (walk);
  if (!hbr_rows_keep_one (&walk->rows))
    return;
  move_start (walk, hbr_buffer_view (&walk->rows.last_finished_row), FALSE);
  walk->rows_before_region = walk->rows.n_finished_rows - 1;
  walk->finished = FALSE;
}

void
hbr_walk_extend_deadline (HbrWalk *walk)
{
  walk->retry.deadline_us = hbr_client_new_deadline (walk->client);
}

void
hbr_walk_add_context (const HbrWalk *walk, GError *error)
{
  HbrSlice row = get_start_place (walk).row;

  hbr_error_add_context (error, walk->table, row.length > 0 ? row : HBR_NO_SLICE);
}
