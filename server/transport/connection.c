#include "server/transport/connection.h"

#include "common/report/log.h"

/* A client that is refused in mid-message reads why only after it has written the rest, so its
 * input is read and dropped until it falls quiet. */
#define LINGER_QUIET_US (1 * HBR_SECONDS)
#define LINGER_MAX_US (30 * HBR_SECONDS)
/* How long a refusal waits for a call to answer. */
#define REFUSAL_WAIT_US (5 * HBR_SECONDS)
/* A TLS handshake holds tens of kilobytes that the budget does not see. */
#define HANDSHAKE_US (10 * HBR_SECONDS)
/* How long a request that has begun to arrive may take once the drain has started. */
#define DRAIN_GRACE_US (2 * HBR_SECONDS)

static void
note_if_drained (HbrCrowd *crowd)
{
  if (!crowd->draining || crowd->connections.length > 0)
    return;
  hbr_task_cancel (&crowd->end_grace);
  crowd->on_drained (crowd->data);
}

static void
drop_input (HbrConnection *connection)
{
  hbr_pressure_forget (&connection->crowd->pressure, &connection->holder);
  hbr_framer_clear (&connection->framer);
  g_clear_pointer (&connection->http, hbr_http_call_free);
  g_clear_pointer (&connection->negotiation, hbr_negotiation_free);
}

static void
close_now (gpointer data)
{
  HbrConnection *connection = data;
  HbrCrowd *crowd = connection->crowd;

  hbr_task_cancel (&connection->deadline);
  g_clear_pointer (&connection->stream, hbr_stream_free);
  if (connection->after_busy != NULL)
    return;
  drop_input (connection);
  hbr_buffer_clear (&connection->request);
  hbr_buffer_clear (&connection->exchange.reply);
  g_clear_error (&connection->refusal);
  g_queue_unlink (&crowd->connections, &connection->link);
  crowd->on_closed (connection->turned_away, crowd->data);
  g_free (connection);
  note_if_drained (crowd);
}

static void
close_at (HbrConnection *connection, gint64 due_us)
{
  hbr_task_schedule (&connection->deadline, connection->crowd->worker->loop, due_us, close_now,
                     connection);
}

static void
linger (HbrConnection *connection)
{
  gint64 now_us = g_get_monotonic_time ();

  if (connection->linger_until_us == 0)
    {
      connection->linger_until_us = now_us + LINGER_MAX_US;
      drop_input (connection);
      hbr_stream_finish (connection->stream);
    }
  if (connection->input_ended)
    close_now (connection);
  else
    close_at (connection, MIN (now_us + LINGER_QUIET_US, connection->linger_until_us));
}

static gboolean
is_between_calls (HbrConnection *connection)
{
  return connection->http == NULL && hbr_stream_count_input (connection->stream) == 0;
}

static gboolean
is_free (HbrConnection *connection)
{
  return connection->after_busy == NULL && hbr_stream_count_output (connection->stream) == 0;
}

/* Does all that can be done now. May free the connection. */
static void
advance (HbrConnection *connection)
{
  HbrCrowd *crowd = connection->crowd;
  gboolean starved = FALSE;

  while (!starved && is_free (connection))
    {
      if (connection->closing
          || (crowd->draining && (crowd->past_grace || is_between_calls (connection))))
        {
          connection->closing = TRUE;
          linger (connection);
          return;
        }
      starved = !connection->step (connection);
      if (starved && connection->input_ended)
        {
          connection->closing = TRUE;
          starved = FALSE;
        }
    }

  /* Reading is left on during a call: most clients wait for the reply, and on_input () deals with
   * those that do not. */
  if (connection->after_busy != NULL)
    {
      hbr_pressure_await_call (&crowd->pressure, &connection->holder);
      return;
    }
  gboolean may_read = hbr_pressure_await_client (&crowd->pressure, &connection->holder, starved);
  if (starved)
    hbr_stream_set_paused (connection->stream, !may_read);
}

static void
on_input (gpointer data)
{
  HbrConnection *connection = data;

  if (is_free (connection))
    advance (connection);
  else if (connection->linger_until_us == 0)
    hbr_stream_set_paused (connection->stream, TRUE);
}

static void
on_end (const GError *error, gpointer data)
{
  HbrConnection *connection = data;

  connection->input_ended = TRUE;
  if (error == NULL)
    {
      advance (connection);
      return;
    }
  if (error->domain == HBR_SECURITY_ERROR)
    hbr_connection_log (connection, HBR_REFUSAL_DENIED, error->message);
  close_now (connection);
}

static void
on_drained (gpointer data)
{
  advance (data);
}

void
hbr_connection_start_tls (HbrConnection *connection, HbrLayer *tls)
{
  connection->tls = tls;
  if (connection->refusal == NULL)
    close_at (connection, g_get_monotonic_time () + HANDSHAKE_US);
  hbr_stream_push_layer (connection->stream, tls);
}

static void
on_tls_open (gpointer data)
{
  HbrConnection *connection = data;

  if (connection->refusal == NULL)
    hbr_task_cancel (&connection->deadline);
}

static void
on_no_longer_busy (gpointer data)
{
  HbrConnection *connection = data;
  HbrContinuation next = connection->after_busy;

  connection->after_busy = NULL;
  hbr_buffer_clear (&connection->request);
  hbr_pressure_forget (&connection->crowd->pressure, &connection->holder);
  if (connection->stream == NULL)
    {
      close_now (connection);
      return;
    }
  next (connection);
  advance (connection);
}

static void
on_answered (HbrExchange *exchange)
{
  on_no_longer_busy ((HbrConnection *)exchange);
}

void
hbr_connection_serve (HbrConnection *connection, HbrContinuation send_reply)
{
  connection->after_busy = send_reply;
  hbr_exchange_serve (&connection->exchange, connection->crowd->worker);
}

void
hbr_connection_offload (HbrConnection *connection, HbrFunc work, HbrContinuation then)
{
  connection->after_busy = then;
  hbr_loop_offload (connection->crowd->worker->loop, work, on_no_longer_busy, connection);
}

void
hbr_connection_send (HbrConnection *connection)
{
  hbr_stream_send (connection->stream, &connection->exchange.reply);
}

void
hbr_connection_log (const HbrConnection *connection, HbrRefusal kind, const char *reason)
{
  static HbrLogLimit limits[HBR_N_REFUSALS];
  g_autofree char *peer = hbr_stream_describe_peer (connection->stream);

  hbr_log_limited (&limits[kind], HBR_LOG_WARNING, "refused a client at %s: %s", peer, reason);
}

void
hbr_connection_refuse (HbrConnection *connection, HbrRefusal kind, const char *format, ...)
{
  va_list arguments;

  if (connection->refusal != NULL)
    return;
  va_start (arguments, format);
  connection->refusal = g_error_new_valist (HBR_WIRE_ERROR,
                                            kind == HBR_REFUSAL_MALFORMED ? HBR_WIRE_ERROR_PROTOCOL
                                                                          : HBR_WIRE_ERROR_INTERNAL,
                                            format, arguments);
  va_end (arguments);
  hbr_connection_log (connection, kind, connection->refusal->message);
  close_at (connection, g_get_monotonic_time () + REFUSAL_WAIT_US);
}

static gsize
count_held_bytes (gpointer data)
{
  HbrConnection *connection = data;

  return hbr_stream_count_input (connection->stream) + hbr_stream_count_output (connection->stream)
         + (connection->http != NULL ? hbr_http_call_count_bytes (connection->http) : 0);
}

static void
resume_reading (gpointer data)
{
  HbrConnection *connection = data;

  hbr_stream_set_paused (connection->stream, FALSE);
}

static void
evict (gpointer data)
{
  HbrConnection *connection = data;
  gboolean can_hear = is_free (connection) && connection->refusal == NULL;

  hbr_connection_refuse (connection, HBR_REFUSAL_LIMIT,
                         "--max-buffered-bytes is used up, and this client is too slow in %s",
                         can_hear ? "sending a large request, which was not run"
                                  : "reading its replies");
  if (!can_hear)
    {
      close_now (connection);
      return;
    }
  connection->step (connection);
  connection->closing = TRUE;
  advance (connection);
}

void
hbr_crowd_add (HbrCrowd *crowd, int fd, const char *refusal)
{
  static const HbrHolderType holder_type = { count_held_bytes, resume_reading, evict };
  static const HbrStreamHandler handler = {
    .on_input = on_input, .on_end = on_end, .on_drained = on_drained, .on_open = on_tls_open
  };
  HbrConnection *connection = g_new (HbrConnection, 1);

  crowd->pressure.loop = crowd->worker->loop;
  crowd->pressure.type = &holder_type;
  *connection = (HbrConnection){
    .exchange.on_done = on_answered,
    .crowd = crowd,
    .link.data = connection,
    .stream = hbr_stream_new (crowd->worker->loop, fd),
    .step = hbr_step_opening,
    .turned_away = refusal != NULL,
    .holder.link.data = connection,
    .framer.max_bytes = (gsize)crowd->worker->settings->max_message_bytes,
  };
  g_queue_push_tail_link (&crowd->connections, &connection->link);
  hbr_stream_set_handler (connection->stream, &handler, connection);
  if (refusal != NULL)
    hbr_connection_refuse (connection, HBR_REFUSAL_LIMIT, "%s", refusal);
}

/* Closes whoever is idle or, after the grace, still sending; advance () sees to the rest. */
static void
close_the_free (HbrCrowd *crowd)
{
  for (GList *link = crowd->connections.head, *next; link != NULL; link = next)
    {
      HbrConnection *connection = link->data;

      next = link->next;
      if (is_free (connection) && !connection->closing
          && (crowd->past_grace || is_between_calls (connection)))
        close_now (connection);
    }
}

static void
on_end_grace (gpointer data)
{
  HbrCrowd *crowd = data;

  crowd->past_grace = TRUE;
  close_the_free (crowd);
}

void
hbr_crowd_drain (HbrCrowd *crowd)
{
  close_the_free (crowd);
  crowd->draining = TRUE;
  hbr_task_schedule (&crowd->end_grace, crowd->worker->loop,
                     g_get_monotonic_time () + DRAIN_GRACE_US, on_end_grace, crowd);
  note_if_drained (crowd);
}
